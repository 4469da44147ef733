# A DVC project of its own, so that the default run neither trains nor checks it: ./run dvc --cd recipes/shipped repro
stages:
  retrain_light:
    desc: Train the network of `reconstruct` and `estimate`, and fit its confidence and interval. A stopped run resumes.
    cmd: cd ../.. && python -m stages.retrain_light recipes/shipped/params.yaml
    deps:
      - ${panoramas}
      - ${start}
      - ../../src/luxpano # the training is cached by the code that it imports, so most edits only refit
      - ../../stages/retrain_light.py
    params:
      - benchmark
      - data
      - train
      - light_margin_stops
      - calibration_photos
    outs:
      - ${output}

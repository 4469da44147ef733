stages:
  code:
    desc: List the source files that each stage imports, so that an edit reruns only the stages that use it.
    cmd: python -m stages.code
    deps:
      - src/luxpano
      - stages
    outs:
      - build/code

  simulate_capture:
    desc: Photograph training panoramas into DNG brackets, with a chroma meter's table.
    cmd: python -m stages.simulate_capture
    deps:
      - ${simulated_camera.source}
      - build/code/simulate_capture.txt
    params:
      - capture.brackets
      - simulated_camera
      - scales.${scale}.simulated_camera
    outs:
      - build/card
      - build/card-truth.json

  calibrate:
    desc: Fit lens, vignetting and per-aperture gains to the meter (Bolduc figures 9 and 10).
    cmd: python -m stages.calibrate
    deps:
      - ${capture.brackets}
      - build/code/calibrate.txt
    params:
      - capture.brackets
    outs:
      - build/calibration
    plots:
      - plots/calibration_regressions.png: {cache: false}
      - plots/calibration_chains.png: {cache: false}

  develop:
    desc: Merge, calibrate, unwrap or stitch every scene, and drop the oversaturated.
    cmd: python -m stages.develop
    deps:
      - ${capture.brackets}
      - build/calibration/profile.json
      - build/code/develop.txt
    params:
      - capture
      - scales.${scale}.capture
    outs:
      - build/captured

  score_capture:
    desc: Bolduc Table 4, and the error against the simulator's truth where there is one.
    cmd: python -m stages.score_capture
    deps:
      - build/calibration/profile.json
      - build/captured/scenes.json
      - build/card-truth.json
      - build/code/score_capture.txt
    params:
      - scale
    outs:
      - metrics/captured_scenes.csv: {cache: false}
      - metrics/tables/calibration.md: {cache: false}
      - metrics/tables/calibration.tex: {cache: false}
    metrics:
      - metrics/calibration.json: {cache: false}

  panoramas:
    desc: List the real panoramas with their splits and checksums, after a download if one is asked for.
    cmd: python -m stages.panoramas
    deps:
      # A download's lock file lies in its folder.
      - ${data.panoramas}
      - ${data.benchmark}
      - build/code/panoramas.txt
    params:
      - data.poly_haven
    outs:
      - build/panoramas.csv

  benchmark_photos:
    desc: Photograph the test panoramas with plain, processed and indoor cameras.
    cmd: python -m stages.benchmark_photos
    deps:
      - build/panoramas.csv
      - build/code/benchmark_photos.txt
    outs:
      - build/benchmark

  benchmark_scores:
    desc: Score the shipped weights, the baselines and outside methods on those photos.
    cmd: python -m stages.benchmark_scores
    deps:
      - build/benchmark
      - ${data.benchmark_rivals}
      - build/code/benchmark_scores.txt
    params:
      - scale
    outs:
      - metrics/tables/benchmark: {cache: false}
    metrics:
      - metrics/shipped.json: {cache: false}

  sky_data:
    desc: Gather real, captured and generated skies into shards.
    cmd: python -m stages.sky_data
    deps:
      - ${data.skies}
      - build/panoramas.csv
      - build/captured/skies
      - build/code/sky_data.txt
    params:
      - data.sky_layout
      - scales.${scale}.sky_data
    outs:
      - build/sky/data

  sky_inputs:
    desc: Tone-map and bracket the held-out skies at full size, and export the photos for outside methods.
    cmd: python -m stages.sky_inputs
    deps:
      - build/sky/data
      - build/panoramas.csv
      - ${data.skies}
      - ${data.paired_brackets}
      - build/code/sky_inputs.txt
    params:
      - scales.${scale}.sky_inputs
    outs:
      - build/sky/inputs
      - build/sky/test_photos

  sky_untrained:
    desc: Score the baselines and outside methods. This needs no trained network.
    cmd: python -m stages.sky_untrained
    deps:
      - build/sky/inputs
      - ${data.rivals}
      - build/code/sky_untrained.txt
    params:
      - scale
    outs:
      - build/sky/untrained

  sky_train:
    desc: Train each row of the sky tables. Rows whose settings have not changed are reused.
    cmd: python -m stages.sky_train
    deps:
      - build/sky/data
      - ${data.dorf_curves}
      - ${data.vgg16}
      - ${data.resnet18}
      - build/code/sky_train.txt
    params:
      - train
      - sky_study
      - scales.${scale}.train
      - scales.${scale}.sky_study
      - compute.processes
    outs:
      - build/sky/models

  sky_evaluate:
    desc: Score each trained row on the photos that it has not seen.
    cmd: python -m stages.sky_evaluate
    deps:
      - build/sky/models
      - build/sky/data
      - build/sky/inputs
      - build/code/sky_evaluate.txt
    params:
      - sky_study
      - scales.${scale}.sky_study
    outs:
      - build/sky/scores

  sky_report:
    desc: Shin's Tables 2 to 8, figures 5 to 13, and the report that gathers them.
    cmd: python -m stages.sky_report
    deps:
      - build/sky/scores
      - build/sky/untrained
      - build/code/sky_report.txt
    params:
      - scale
    outs:
      - build/sky/figures
      - metrics/tables/sky: {cache: false}
      - metrics/sky_report.md: {cache: false}
    metrics:
      - metrics/sky.json: {cache: false}
    plots:
      - plots/sky: {cache: false}
      - plots/sky_losses.csv: {cache: false, x: percent, y: shin, title: Training loss of Shin et al.}

  indoor_rooms:
    desc: Render rooms with Radiance, and photograph some with another camera.
    cmd: python -m stages.indoor_rooms
    deps:
      - build/code/indoor_rooms.txt
    params:
      - scales.${scale}.indoor_rooms
    outs:
      - build/indoor/rooms

  indoor_dataset:
    desc: Gather panoramas in cd/m2, and find their levels, colours and light sources.
    cmd: python -m stages.indoor_dataset
    deps:
      - build/indoor/rooms
      - ${indoor_data.calibrated.folder}
      - ${indoor_data.other_camera.folder}
      - build/code/indoor_dataset.txt
    params:
      - indoor_data
      - scales.${scale}.indoor_data
    outs:
      - build/indoor/data

  indoor_train:
    desc: Train the luminance, CCT and illuminance networks, and fine-tune some for the other camera.
    cmd: python -m stages.indoor_train
    deps:
      - build/indoor/data
      - build/code/indoor_train.txt
    params:
      - indoor_train
      - scales.${scale}.indoor_train
    outs:
      - build/indoor/models

  indoor_evaluate:
    desc: Score each network and its baselines on the test rooms.
    cmd: python -m stages.indoor_evaluate
    deps:
      - build/indoor/data
      - build/indoor/models
      - build/code/indoor_evaluate.txt
    params:
      - indoor_train
      - scales.${scale}.indoor_train
      - scales.${scale}.indoor_evaluate
    outs:
      - build/indoor/scores

  indoor_report:
    desc: Tables 1 to 3 and the figures of Bolduc et al., sections 4 to 6.
    cmd: python -m stages.indoor_report
    deps:
      - build/indoor/data
      - build/indoor/scores
      - build/code/indoor_report.txt
    params:
      - scale
    outs:
      - build/indoor/analysis
      - build/indoor/figures
      - metrics/tables/indoor: {cache: false}
    metrics:
      - metrics/indoor.json: {cache: false}
    plots:
      - plots/indoor: {cache: false}
      - plots/indoor_losses.csv: {cache: false, x: percent, title: Training loss of the last indoor network}

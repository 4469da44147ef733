# How the network of `reconstruct` and `estimate` is trained. Paths are relative to this folder.
# The model card, src/luxpano/lighting/weights/scene_light.md, explains the recipe.

panoramas: ../../data/benchmark # docs/benchmark.md says how to download it
benchmark: true # false for a folder of your own, whose manifest gives each panorama's split and kind
start: ../../src/luxpano/lighting/weights/scene_light.safetensors # or what stages.retrain_sky writes
output: build
data: {height: 256, generated_train: 2400, generated_val: 100, enclosures_train: 3600, enclosures_val: 100}
# The card's fourth stage. For its third, use the values in the comments and no margin.
train:
  steps: 3400 # 7000
  lr: 3.0e-4 # 6.0e-4
  enclosure_share: 0.5 # 0.67
  processed_share: 0.7 # 0.6
  tilted_share: 0.4 # 0.18
  lambda_position: 0.3 # 0.15
  seed: 1 # 0
  batch_size: 12
  real_batch_size: 4
  weight_decay: 0.05
  max_gradient_norm: 2
  validations: 4
light_margin_stops: 0.3 # added to clipped lights after training, since they read low in scenes that it has not seen
calibration_photos: 32

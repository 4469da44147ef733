# A scale at which the whole pipeline takes seconds.
sky_data: {height: 64, generated_train: 4, generated_val: 2, fewest_test_scenes: 10}
sky_inputs: {heights: [32], draws: 1, most_validation_scenes: 2, generated_test: 3, generated_height: 64}
train: {steps: 3, warm_start_steps: 1, width_scale: 0.0625, sunpose_hidden: 8, sphere_height: 64, width: 4, validations: 1, validation_rows: 2}
sky_study: {seeds: 2, batch_scale: 0.0625, lr_scale: 10}
simulated_camera: {sensor_px: 240, skies: 1, rooms: 1, calibration_panoramas: 2, calibration_scenes: 2, minor_aperture_scenes: 0, vignetting_apertures: [4, 14]}
capture: {sky_height: 64, room_height: 64}
indoor_rooms: {count: 4, paired_count: 3, height: 8}
indoor_data: {height: 32, crop_source_height: 48}
indoor_train:
  common: {steps: 2, batch_size: 2, lr: 1.0e-3, network: {width: 2, levels: 1, blocks: 1}, validations: 1, validation_rows: 2}
  tasks: {illuminance: {crop_height: 12}}
  fine_tuning: {steps: 1}
  seeds: 2
  run: [luminance_all, cct, ldr_120]
indoor_evaluate: {headings: 2}

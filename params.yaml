# quick: what 2 cores can settle in minutes. study: every row, in hours. paper: published sizes, for a GPU.
# A section's values are those under `scales`, overlaid with the top-level section of the same name.
scale: quick

# The model of Shin et al., with their settings. Rows of the sky tables start from these.
train:
  model: shin
  lambda_rec: 10
  lambda_perc: 0.01
  lambda_adv: 1
  lambda_dog: 1000
  log_v: 10 # v of their eq. 2
  optimiser: rmsprop
  lr: 1.0e-4
  batch_size: 32
  generated_share: 0.7 # of each batch, at the scales that generate skies
  seed: 0

# Your files; see docs/sources.md. data/none stands for "not given".
data:
  panoramas: data/sample # HDR panoramas, with an optional manifest.csv
  benchmark: data/none # replaces `panoramas`: data/benchmark downloads it, and any other folder is your copy of it
  benchmark_rivals: data/none # outside methods' predictions for build/benchmark/photos
  poly_haven: null # {resolution: 1k} downloads Poly Haven into `panoramas`; set that to data/poly-haven
  skies: data/none # replaces `panoramas` in the sky study
  sky_layout: folder # or laval
  paired_brackets: data/none # real JPEG brackets with their merges, for Tables 7 and 8
  rivals: data/none # outside methods' predictions for build/sky/test_photos
  dorf_curves: data/none # dorfCurves.txt, in place of the parametric camera curves
  vgg16: data/none # model.safetensors of timm/vgg16.tv_in1k, in place of the download
  resnet18: data/none # likewise for timm/resnet18.a1_in1k

compute:
  jobs: -1 # processes for per-scene work; -1 is one for each core
  scheduler: null # the address of a Dask scheduler to use instead
  runs_at_once: 2 # variants trained side by side
  processes: 1 # above 1, each variant is trained by that many processes under torchrun

# Each line is a row: what it changes in `train`. Rows with the same settings are trained once.
sky_study:
  seeds: null # how often each row is trained; null takes the scale's number
  only: [] # names of tables, to run the study in pieces
  effects: # the first row minus the second, tracked with an interval
    dog_effect: [all_losses, rec_adv_perc]
  tables:
    methods:
      hdrcnn: {model: hdrcnn, optimiser: adam, lr: 5.0e-5, batch_size: 8, threshold: 0.05}
      singlehdr_005: {model: singlehdr, optimiser: adam, lr: 1.0e-4, batch_size: 16, threshold: 0.05}
      singlehdr: {model: singlehdr, optimiser: adam, lr: 1.0e-4, batch_size: 16, threshold: 0.12}
      shin: {}
      daylight: {model: daylight, optimiser: adam, lr: 3.0e-4, schedule: cosine, weight_decay: 0.05, max_gradient_norm: 2}
    ablation_losses:
      rec: {lambda_perc: 0, lambda_adv: 0, lambda_dog: 0}
      rec_perc: {lambda_adv: 0, lambda_dog: 0}
      rec_adv: {lambda_perc: 0, lambda_dog: 0}
      rec_dog: {lambda_perc: 0, lambda_adv: 0}
      rec_perc_dog: {lambda_adv: 0}
      rec_adv_dog: {lambda_perc: 0}
      rec_adv_perc: {lambda_dog: 0}
      all_losses: {}
    ablation_sun:
      case_a: {case: A}
      case_b: {case: B}
      case_c: {case: C}
    resolution:
      height_32: {height: 32}
      height_40: {height: 40}
      height_48: {height: 48}
    reference: # `change` in metrics/sky.json is the row `shin` minus this one
      published: {lambda_rec: 10, lambda_perc: 0.01, lambda_adv: 1, lambda_dog: 1000}
    choices: # scored on validation skies
      v_10: {log_v: 10}
      v_5000: {log_v: 5000}
      clipped_adam: {optimiser: adam, max_gradient_norm: 10}

# How `python -m stages.retrain_sky` makes the weights that recipes/shipped starts from. `dvc repro` does not use this.
shipped_sky:
  gpu:
    data: {height: 256, generated_train: 5000, generated_val: 0}
    train: &shipped_sky
      {model: daylight, pretrained: true, steps: 16000, batch_size: 32, lr: 1.5e-3, encoder_lr_share: 0.3,
       generated_share: 0.5, weight_decay: 0.05, max_gradient_norm: 2, validations: 1, validation_rows: 32}
  cpu:
    data: {height: 128, generated_train: 3000, generated_val: 0}
    train: {<<: *shipped_sky, sphere_height: 64, steps: 9000, batch_size: 16}

capture:
  # Point this at your own folder (laid out as in docs/capture.md), and nothing is simulated.
  brackets: build/card
  nadir_deg: 10 # the cap that hides the tripod
  max_clipped_share: 0.005 # of a scene's light; above it the scene is dropped as oversaturated

simulated_camera:
  source: data/sample # only its training scenes are photographed
  meter_noise: 0.005
  meter_colour_error: 0.01 # of one channel's light that leaks into another
  seed: 0

indoor_data:
  # Panoramas in cd/m2. With `layout: laval`, files need not say so, zeros are the nadir, and train.txt, val.txt and
  # test.txt give the split.
  calibrated: {folder: build/captured/rooms, layout: luxpano}
  # One simulated scene marks every network as simulated. null adds them unless the layout is laval.
  add_rendered_rooms: null
  # Panoramas in cd/m2, each with a camera's JPEG of the same name, as in the Theta set.
  other_camera: {folder: build/indoor/rooms/paired, layout: luxpano}

indoor_train:
  # A variant is `common`, then its task's entry in `tasks`, then its line here. Each scale's `run` picks variants.
  common: {max_gradient_norm: 1, weight_decay: 0.01, most_noise: 0.02}
  tasks: {luminance: {scale_weight: 0.02}}
  variants:
    luminance_linear: {task: luminance, degradation: linear}
    luminance_gamma: {task: luminance, degradation: gamma}
    luminance_quantised: {task: luminance, degradation: quantised}
    luminance_noise: {task: luminance, degradation: noise}
    luminance_all: {task: luminance, degradation: all}
    cct: {task: cct}
    hdr_180: {task: illuminance, input: hdr, fov_deg: [180, 180]}
    hdr_120: {task: illuminance, input: hdr, fov_deg: [120, 120]}
    hdr_60: {task: illuminance, input: hdr, fov_deg: [60, 60]}
    hdr_60_120: {task: illuminance, input: hdr, fov_deg: [60, 120]}
    ldr_scale_180: {task: illuminance, input: ldr_scale, fov_deg: [180, 180]}
    ldr_scale_120: {task: illuminance, input: ldr_scale, fov_deg: [120, 120]}
    ldr_scale_60: {task: illuminance, input: ldr_scale, fov_deg: [60, 60]}
    ldr_scale_60_120: {task: illuminance, input: ldr_scale, fov_deg: [60, 120]}
    ldr_180: {task: illuminance, input: ldr, fov_deg: [180, 180]}
    ldr_120: {task: illuminance, input: ldr, fov_deg: [120, 120]}
    ldr_60: {task: illuminance, input: ldr, fov_deg: [60, 60]}
    ldr_60_120: {task: illuminance, input: ldr, fov_deg: [60, 120]}
    degraded_120: {task: illuminance, input: ldr, fov_deg: [120, 120], degradation: all}
  # Table 3: these are tested on the other camera, then fine-tuned on it.
  adapted: [luminance_all, cct, degraded_120]

scales:
  quick:
    sky_data: {height: 64, generated_train: 2400, generated_val: 128, sun_sigma_px: 0.1, fewest_test_scenes: 10}
    sky_inputs: {heights: [32], draws: 2, generated_test: 200, most_validation_scenes: 0}
    # docs/sky-study.md says why short runs depart from the paper in these ways.
    train:
      <<: &short_run
        {schedule: cosine, width_scale: 0.25, sunpose_hidden: 128, sunpose_last_relu: false, sunpose_frozen: true,
         sun_concentration: 3000, teacher_forcing: true, sun_at_least_sky: true, lambda_sun: 10, unclipped_share: 0.5,
         perceptual_share: 0.03125, max_gradient_norm: 10, pretraining_share: 0.2, sphere_height: 64, width: 16}
      steps: 2800
      warm_start_steps: 2400 # of those steps; Shin's rows and seeds share them
      sunpose_steps: 4000
      validations: 2
    sky_study:
      seeds: 6
      lr_scale: 10
      batch_scale: 0.25
      smallest_batch: 8
      one_seed: [hdrcnn, singlehdr]
      skip: [singlehdr_005, daylight, rec, rec_perc, rec_adv, rec_dog, rec_perc_dog, rec_adv_dog, case_a, case_b, case_c,
             height_32, height_40, height_48, v_10, v_5000, clipped_adam]
    simulated_camera: {sensor_px: 320, skies: 5, rooms: 3, calibration_panoramas: 8, calibration_scenes: 10, minor_aperture_scenes: 4}
    capture: {sky_height: 64, room_height: 128}
    indoor_rooms: {count: 200, paired_count: 30, height: 32}
    indoor_data: {height: 32}
    indoor_train:
      common: {steps: 500, batch_size: 16, lr: 1.5e-3, network: {width: 8, levels: 3, blocks: 1}, validations: 1, validation_rows: 32}
      tasks: {illuminance: {crop_height: 24}}
      fine_tuning: {steps: 50, lr: 5.0e-4}
      run: [luminance_linear, luminance_all, cct, hdr_120, ldr_scale_120, ldr_120]
    indoor_evaluate: {headings: 4}

  study:
    sky_data: {height: 128, generated_train: 4000, generated_val: 256, sun_sigma_px: 0.1, fewest_test_scenes: 10}
    sky_inputs: {heights: [32, 40, 48], draws: 4, generated_test: 200, most_validation_scenes: 200}
    train: {<<: *short_run, steps: 5000, sunpose_steps: 20000}
    sky_study: {seeds: 3, lr_scale: 10, batch_scale: 0.25, smallest_batch: 8}
    simulated_camera: {sensor_px: 512, skies: 8, rooms: 4, calibration_panoramas: 8, calibration_scenes: 40, minor_aperture_scenes: 12}
    capture: {sky_height: 128, room_height: 256}
    indoor_rooms: {count: 1000, paired_count: 74, height: 32}
    indoor_data: {height: 32}
    indoor_train:
      common: {steps: 1500, batch_size: 16, lr: 1.5e-3, network: {width: 8, levels: 3, blocks: 1}, validations: 2}
      tasks: {illuminance: {crop_height: 24, steps: 1000}}
      fine_tuning: {steps: 150, lr: 3.0e-4}
      seeds: 3
      run: &every_indoor_variant
        [luminance_linear, luminance_gamma, luminance_quantised, luminance_noise, luminance_all, cct,
         hdr_180, hdr_120, hdr_60, hdr_60_120, ldr_scale_180, ldr_scale_120, ldr_scale_60, ldr_scale_60_120,
         ldr_180, ldr_120, ldr_60, ldr_60_120]
    indoor_evaluate: {headings: 8}

  paper:
    # Real skies alone, as in the paper: 1000 passes over Laval's 24,000.
    sky_data: {height: 128, generated_train: 0, generated_val: 0}
    sky_inputs: {heights: [32, 40, 48], draws: 1, most_validation_scenes: 1000}
    train: {steps: 750000, schedule: constant, decoder_slope: 0.1, validations: 100, validation_rows: 512}
    sky_study: {seeds: 1, lr_scale: 1}
    # the paper's numbers of calibration scenes; the sample panoramas do not repay a larger simulated sensor
    simulated_camera: {sensor_px: 768, skies: 8, rooms: 4, calibration_panoramas: 8, calibration_scenes: 135, minor_aperture_scenes: 43}
    capture: {sky_height: 256, room_height: null} # null: the camera's own resolution
    indoor_rooms: {count: 2362, paired_count: 74, height: 256}
    indoor_data: {height: 64, crop_source_height: 320} # 120 rows over 60 degrees need about this many
    indoor_train:
      # The published network, batch and crops. The paper gives no length of training; its rate of 1e-6 needs far more.
      common: {steps: 30000, batch_size: 64, lr: 1.0e-4, network: {width: 32, levels: 5, blocks: 3}}
      tasks: {illuminance: {crop_height: 120}}
      fine_tuning: {steps: 500, lr: 2.0e-5}
      run: *every_indoor_variant
    indoor_evaluate: {headings: 8}

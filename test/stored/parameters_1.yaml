# Every parameter of release 0.2.0. Never edit this file: what users stored must keep opening.
version: 1
weights: ""
workspace:
  low: [-0.5, -0.5, 0.0]
  high: [0.5, 0.5, 1.5]
  exclusion_mask: ""
support: {up: [0.0, -0.7, -0.7], up_tolerance_deg: 30.0}
attention: {max_fixations: 300, source: symmetry}
segmentation: {use_color: true, use_depth: true, use_plane: false, max_iterations: 6}
goodness: {model: linear, min_goodness: 0.4}
gripper:
  opening: 0.08
  finger_length: 0.045
  finger_width: 0.018
  finger_thickness: 0.012
  palm_width: 0.07
  min_clearance: 0.008
  min_goodness: 0.7
tracking: {switch_margin: 0.2, patience: 4, mask_frames: 20, memory: 3.0, skip_time: 30.0, common_fate: false}
max_skew: 0.02
track: true
on_request: true
request_timeout: 4.0

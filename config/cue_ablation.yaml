# What each cue is worth: `gestalt experiment cue_ablation.yaml`. Add `--inputs FRAMES` to use frames of your own.
version: 1
simulate: 40
grid:
  - {}
  - segmentation.use_color: false
  - segmentation.use_depth: false
  - segmentation.use_plane: false
  - attention.source: random

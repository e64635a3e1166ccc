version: 1
simulate: 2
params:
  gripper.opening: 0.085
grid:
  - {}
  - goodness.min_goodness: [0.2, 0.9]

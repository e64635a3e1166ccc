# The curve grouper's `paper` preset, as a parameter file for its node.
/**:
  ros__parameters:
    edgels.sigma: 2.0
    edgels.low: 1.0
    edgels.high: 4.5
    edgels.chroma: 0.0
    edgels.subpixel: false
    edgels.length: 15.0
    edgels.tolerance: 2.2
    edgels.gamma: 1.0
    edgels.inhibition: 0.0
    edgels.gradient_weight: 0.0
    edgels.side_offset: 3.0
    stop_energy: 7.0
    min_length: 0.0
    shadow: 0.0
    prior: 0.2
    min_spacing: 4.0
    orientation_sigma: 0.05555555555555555
    orientation_weight: 1.0
    collinearity_sigma: 0.6
    collinearity_weight: 2.0
    closure_weight: 2.0
    color_similarity_sigma: 0.8
    color_similarity_weight: 2.0
    color_contrast_sigma: 0.4
    color_contrast_weight: 2.0
    propagation_sigma: 0.6
    propagation_weight: 2.0

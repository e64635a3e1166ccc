"""What weights files of version 1 left unsaid: the cues and the widths of each model. Never change these."""

_PLANES = """
    central on_edge size normal_x normal_y normal_z offset distance spread coverage centre_x centre_y facing largest
    area view.band_0 view.band_1 view.band_2 view.band_3 view.band_4 view.band_5 view.band_6 view.band_7 view.band_8
    over.band_0 over.band_1 over.band_2 over.band_3 over.band_4 over.band_5 over.band_6 over.band_7 over.band_8
    loose.band_0 loose.band_1 loose.band_2 loose.band_3 loose.band_4 loose.band_5 loose.band_6 loose.band_7 loose.band_8
    facing_down facing_sideways slanted facing_up
"""
_PLANE_PAIRS = """
    parallel angle square other_above own_above other_over own_over distance
"""
_NODES = """
    size compactness radius on_open on_hole on_edge off_centre near_edge belief pixel noise lightness_spread
    chroma_spread chroma low_height height height_spread raised top bottom just_outside far_outside inside distance
    wide_radius area support_beneath drop_beneath unseen_beneath upright bend facing roughness elevation
"""
_SURROUNDINGS = """
    thing.size thing.share thing.radius thing.off_centre thing.belief thing.on_edge thing.near_edge thing.height
    thing.top thing.bottom thing.outside thing.inside thing.support_beneath thing.drop_beneath thing.unseen_beneath
    touching.size touching.share touching.radius touching.off_centre touching.belief touching.on_edge touching.near_edge
    touching.height touching.top touching.bottom touching.outside touching.inside touching.support_beneath
    touching.drop_beneath touching.unseen_beneath
"""
_PAIRS = """
    length apart shared_outline gap cell_affinity more_outline larger lightness_change hue_change tint_change
    shared_color shadow light_step hue_step wide_step lighter more_textured distance gap_pixels gap_metres height_change
    step_size touch level seen_behind seen_before seen_nothing step rise slope farther parallel angle convexity
    most_over least_over far_over along_hinge hinge_offset hinge_mismatch bend convex_border over_balance over_pixels
    lean
"""
_LIKENESS = """
    best_edge worst_edge mean_edge edges edge_weight touching touching_share rival pull objectness figure_objectness
    size figure_size figure_color ground_color lightness_change hue_change distance relative_distance figure_radius rise
    height above below parallel highest nearest
"""
_GOODNESS = """
    good_continuation color_contrast plane_contrast symmetry parallelism color_uniqueness out_of_planeness convexity
    surroundedness enclosure smallness off_centre outside bottom height top pixel depth_around size measured covered
    believed objectness whole_superpixels largest_superpixel inner_edges outer_edges split ground weakest_inner
    strongest_outer lost cut loose.agreement loose.precision loose.belief even.agreement even.precision even.belief
    tight.agreement tight.precision tight.belief
"""

INDEX = {
    "support": {"cues": [_PLANES.split(), _PLANE_PAIRS.split()], "widths": [32, 32]},
    "cells": {"cues": [_NODES.split(), _PAIRS.split()], "widths": [32, 32, 32]},
    "pairwise": {"cues": [(_NODES + _SURROUNDINGS).split(), _PAIRS.split()], "widths": [64, 64, 64]},
    "unary": {"cues": [_LIKENESS.split()], "widths": [32]},
    "goodness": {"cues": [_GOODNESS.split()], "widths": [64, 32]},
    "linear_goodness": {"cues": [_GOODNESS.split()[:7]], "widths": []},
}

"""Fitting every weight of the pipeline, on simulated scenes and labelled frames."""

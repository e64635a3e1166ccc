"""Measuring the pipeline against labelled frames."""

"""The robot's side of the pipeline: results, requests, clicks and the planning scene."""

"""Running a grid of parameters over a set of frames, and reporting on it."""

"""Recordings and the simulator, published as a camera would."""

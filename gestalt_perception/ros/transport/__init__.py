"""How messages get into and out of a node: the camera, TF, and the links between the three nodes."""

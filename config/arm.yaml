# Parameters of the nodes for arm.launch.py. A camera on the wrist needs on_request.
/**:
  ros__parameters:
    on_request: true
    gripper:
      model: panda
    support:
      up: [0.0, 0.0, -1.0]  # the camera looks straight down; with base_frame this is not needed

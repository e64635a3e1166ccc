# Parameters of the nodes. Copy this file, change it, and launch with params_file:=your.yaml.
# Whatever is left out keeps its default. docs/parameters.md and docs/nodes.md list them all.
# Write every number of a list with a decimal point: ROS refuses lists that mix integers and floats.
/**:
  ros__parameters:
    on_request: false
    # base_frame: base_link
    # gripper:
    #   model: panda
    # workspace:
    #   low: [0.2, -0.3, -0.05]
    #   high: [0.8, 0.3, 0.4]

# Parameters of the nodes. Copy this file, change it, and launch with params_file:=your.yaml.
# Whatever is left out keeps its default. docs/parameters.md and docs/nodes.md list them all.
# Write every number of a list with a decimal point: ROS refuses lists that mix integers and floats.
/**:
  ros__parameters:
    on_request: false
    # gripper:
    #   opening: 0.085
    # workspace:
    #   low: [-0.5, -0.5, 0.2]
    #   high: [0.5, 0.5, 1.5]
    # support:
    #   up: [0.0, -0.7, -0.7]

"""The contents of ROS messages, without ROS."""

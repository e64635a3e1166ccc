"""Files, bags and ROS message contents. Nothing here needs ROS."""

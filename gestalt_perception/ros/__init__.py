"""The ROS 2 nodes: thin shells over the library. Nothing else imports rclpy."""

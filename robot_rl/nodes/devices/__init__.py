"""Arms and grippers that have a ROS driver of their own."""

"""Arms, grippers and cameras that have a ROS driver of their own."""

"""The supervisor of a job's nodes, ROS discovery, and checks of the host."""

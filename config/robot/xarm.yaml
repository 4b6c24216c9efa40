# @package _global_
# An xArm 6 as xarm_ros2 starts it under ros2_control. An xArm 7 has /xarm7_traj_controller.
defaults:
  - ros2_control
  - _self_
robot:
  base_frame: link_base
  tool_frame: link_eef
  ros2_control: {controller: /xarm6_traj_controller}

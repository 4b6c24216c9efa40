# @package _global_
# Any arm under a stock joint_trajectory_controller or forward_position_controller, which is already running.
defaults:
  - override /teleop: spacemouse
robot:
  kind: ros2_control
  base_frame: base_link
  tool_frame: tool0

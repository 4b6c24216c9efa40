# @package _global_
# An SO-101 follower that LeRobot has calibrated, on robot.so101.port.
defaults:
  - override /teleop: leader
robot:
  kind: so101
  urdf: so101
  base_frame: base_link
  tool_frame: gripper_frame_link
  tare: false
  joints: {max_lead: 0.1, lag: 0.07, contact_damping: 200}
  gripper: {kind: so101, closed: 0.0, open: 0.7}

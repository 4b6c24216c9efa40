# @package _global_
# A Piper under the controllers of piper_ros's MoveIt configuration. There /joint_states only repeats the commands,
# and the arm's own node measures on /joint_states_single. So the gripper reports its command, and not its opening.
defaults:
  - ros2_control
  - _self_
robot:
  tool_frame: link6
  ros2_control: {controller: /arm_controller, joint_states: /joint_states_single}
  gripper: {kind: trajectory, topic: /gripper_controller/joint_trajectory, joint: joint7, closed: 0.0, open: 0.035}

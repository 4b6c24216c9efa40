# @package _global_
# A UR under FZI's cartesian_compliance_controller, with a Robotiq 2F-85, all already running.
defaults:
  - override /teleop: spacemouse
robot:
  kind: ur
  base_frame: base_link
  tool_frame: tool0
  bridge:
    controller: /cartesian_compliance_controller
    target: /cartesian_compliance_controller/target_frame
    pose: /cartesian_compliance_controller/current_pose
    wrench: /force_torque_sensor_broadcaster/wrench
    wrench_sign: 1
    wrench_axes: tool
    joint_states: /joint_states
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
  gripper:
    kind: robotiq
    topic: /robotiq_gripper_controller/gripper_cmd
task:
  # What FZI's example is tuned for. The clips keep the usual 10 N and 4 Nm.
  gains: {stiffness: 500, rotation_stiffness: 20, clip: 0.02, rotation_clip: 0.2}

# @package _global_
# A UR as ur_robot_driver starts it, with its own force sensor. It needs no other controller.
defaults:
  - ros2_control
  - _self_
robot:
  ros2_control:
    controller: /scaled_joint_trajectory_controller
    wrench: /force_torque_sensor_broadcaster/wrench

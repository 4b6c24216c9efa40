<?xml version="1.0"?>
<package format="3">
  <name>robot_rl</name>
  <version>0.1.0</version>
  <description>Real-robot reinforcement learning for ROS 2, from demonstrations and takeovers</description>
  <maintainer email="maintainers@robot-rl.example">robot_rl maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python dependencies are in setup.py: several have no rosdep key. -->
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

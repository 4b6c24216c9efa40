<?xml version="1.0"?>
<!-- The SO-101 follower in primitive shapes. Joints, masses and the names of links are the figures of
     TheRobotStudio/SO-ARM100's so101_new_calib (Apache-2.0), in which zero is the middle of each joint's range.
     Torque and speed limits are the STS3215's. The jaw's mass is counted with the gripper's. -->
<robot name="so101">
  <material name="print"><color rgba="1 0.82 0.12 1"/></material>
  <link name="base_link">
    <inertial>
      <origin xyz="0.0137179 0 0.0334843"/><mass value="0.147"/>
      <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.02 0 0.031"/><geometry><box size="0.09 0.08 0.062"/></geometry><material name="print"/></visual>
  </link>
  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/><child link="shoulder_link"/>
    <origin xyz="0.0388353 0 0.0624" rpy="3.1415927 0 -3.1415927"/><axis xyz="0 0 1"/>
    <limit lower="-1.91986" upper="1.91986" effort="2.94" velocity="4.7"/>
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="-0.0307604 0 -0.0252713"/><mass value="0.1"/>
      <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.022 0 -0.027"/><geometry><box size="0.06 0.05 0.06"/></geometry><material name="print"/></visual>
  </link>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/>
    <origin xyz="-0.0303992 -0.0182778 -0.0542" rpy="-1.5707963 -1.5707963 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.74533" upper="1.74533" effort="2.94" velocity="4.7"/>
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.0898471 -0.0083822 0.0184089"/><mass value="0.103"/>
      <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.056 -0.008 0.018"/><geometry><box size="0.135 0.035 0.05"/></geometry><material name="print"/></visual>
  </link>
  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm_link"/><child link="lower_arm_link"/>
    <origin xyz="-0.11257 -0.028 0" rpy="0 0 1.5707963"/><axis xyz="0 0 1"/>
    <limit lower="-1.69" upper="1.69" effort="2.94" velocity="4.7"/>
  </joint>
  <link name="lower_arm_link">
    <inertial>
      <origin xyz="-0.0980701 0.0032438 0.0182831"/><mass value="0.104"/>
      <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.067 0.003 0.018"/><geometry><box size="0.155 0.028 0.045"/></geometry><material name="print"/></visual>
  </link>
  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm_link"/><child link="wrist_link"/>
    <origin xyz="-0.1349 0.0052 0" rpy="0 0 -1.5707963"/><axis xyz="0 0 1"/>
    <limit lower="-1.65806" upper="1.65806" effort="2.94" velocity="4.7"/>
  </joint>
  <link name="wrist_link">
    <inertial>
      <origin xyz="0 -0.0386143 0.0281156"/><mass value="0.079"/>
      <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 -0.027 0.02"/><geometry><box size="0.03 0.07 0.05"/></geometry><material name="print"/></visual>
  </link>
  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/><child link="gripper_link"/>
    <origin xyz="0 -0.0611 0.0181" rpy="1.5707963 0.0486795 3.1415927"/><axis xyz="0 0 1"/>
    <limit lower="-2.74385" upper="2.84121" effort="2.94" velocity="4.7"/>
  </joint>
  <link name="gripper_link">
    <inertial>
      <origin xyz="0.0024 0 -0.0286"/><mass value="0.099"/>
      <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.006 0 -0.045"/><geometry><box size="0.02 0.03 0.1"/></geometry><material name="print"/></visual>
  </link>
  <!-- The tool point is the tip of the fixed finger, and the jaw opens towards its -x. -->
  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/><child link="gripper_frame_link"/>
    <origin xyz="-0.0079 -0.0002181 -0.0981274" rpy="0 3.1415927 0"/>
  </joint>
  <link name="gripper_frame_link"/>
</robot>

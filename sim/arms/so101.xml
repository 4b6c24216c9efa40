<!-- The SO-101 follower in primitive shapes. Joints, masses, armature, friction and the half degree of backlash
     either way are the figures of TheRobotStudio/SO-ARM100's so101_new_calib (Apache-2.0). The encoders do not see
     the backlash. A servo is a plain spring, so the arm sags. Its 17.8 Nm/rad is assumed, and not measured on an arm.
     Only the tool collides. -->
<mujoco>
  <compiler angle="radian" autolimits="true"/>
  <custom>
    <numeric name="home" data="0 0 0 1.5 0"/>
    <numeric name="encoder_step" data="0.0015339808"/>
    <numeric name="gravity_compensation" data="0"/>
    <numeric name="force_sensor" data="0"/>
  </custom>
  <default>
    <default class="arm">
      <joint armature="0.028" damping="0.6" frictionloss="0.052"/>
      <geom type="box" contype="0" conaffinity="0" rgba="1 0.82 0.12 1"/>
      <position kp="17.8" forcerange="-2.94 2.94"/>
      <default class="backlash">
        <joint range="-0.0087266 0.0087266" armature="0.001" damping="0.05" frictionloss="0.005"
               solreflimit="0.005 1" solimplimit="0.99 0.999 0.001"/>
      </default>
    </default>
  </default>
  <worldbody>
    <geom class="arm" pos="0.02 0 0.031" size="0.045 0.04 0.031"/>
    <body name="shoulder_link" pos="0.0388353 0 0.0624" quat="0 0 1 0" childclass="arm">
      <inertial mass="0.1" pos="-0.0307604 0 -0.0252713" diaginertia="8.4e-5 8.1e-5 2.4e-5"/>
      <joint name="shoulder_pan" range="-1.91986 1.91986"/>
      <joint class="backlash"/>
      <geom pos="-0.022 0 -0.027" size="0.03 0.025 0.03"/>
      <body name="upper_arm_link" pos="-0.0303992 -0.0182778 -0.0542" quat="1 -1 -1 -1">
        <inertial mass="0.103" pos="-0.0898471 -0.0083822 0.0184089" diaginertia="4.1e-5 1.47e-4 1.42e-4"/>
        <joint name="shoulder_lift" range="-1.74533 1.74533"/>
        <joint class="backlash"/>
        <geom pos="-0.056 -0.008 0.018" size="0.0675 0.0175 0.025"/>
        <body name="lower_arm_link" pos="-0.11257 -0.028 0" quat="1 0 0 1">
          <inertial mass="0.104" pos="-0.0980701 0.0032438 0.0182831" diaginertia="2.9e-5 1.6e-4 1.45e-4"/>
          <joint name="elbow_flex" range="-1.69 1.69"/>
          <joint class="backlash"/>
          <geom pos="-0.067 0.003 0.018" size="0.0775 0.014 0.0225"/>
          <body name="wrist_link" pos="-0.1349 0.0052 0" quat="1 0 0 -1">
            <inertial mass="0.079" pos="0 -0.0386143 0.0281156" diaginertia="3.7e-5 2.5e-5 2.1e-5"/>
            <joint name="wrist_flex" range="-1.65806 1.65806"/>
            <joint class="backlash"/>
            <geom pos="0 -0.027 0.02" size="0.015 0.035 0.025"/>
            <body name="gripper_link" pos="0 -0.0611 0.0181" quat="0.0172091 -0.0172091 0.706897 0.706897">
              <inertial mass="0.001" pos="0 0 0" diaginertia="1e-6 1e-6 1e-6"/>
              <joint name="wrist_roll" range="-2.74385 2.84121"/>
              <joint class="backlash"/>
              <!-- The gripper is a part of this link, so the flange is at the tool point. -->
              <site name="flange" pos="-0.0079 -0.0002181 -0.0981274" quat="0 0 1 0" group="3"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position class="arm" joint="shoulder_pan"/>
    <position class="arm" joint="shoulder_lift"/>
    <position class="arm" joint="elbow_flex"/>
    <position class="arm" joint="wrist_flex"/>
    <position class="arm" joint="wrist_roll"/>
  </actuator>
</mujoco>

<!-- The SO-101's gripper: a fixed finger, whose tip is the tool point, and a jaw that swings towards the tool's -x.
     It opens by 0.7 rad, to 48 mm at the tips, and its servo is limited to 30% of its torque. A camera is beside it. -->
<mujoco>
  <include file="../scenes/contacts.xml"/>
  <default>
    <default class="pad">
      <geom type="box" contype="1" conaffinity="0" priority="1" condim="4" friction="1 0.005" rgba="1 0.82 0.12 1"/>
    </default>
  </default>
  <worldbody>
    <body name="tool">
      <inertial mass="0.086" pos="-0.0081 0 -0.0729" diaginertia="2.8e-5 4.3e-5 3.5e-5"/>
      <geom type="box" size="0.028 0.018 0.018" pos="-0.01 0 -0.08" contype="1" conaffinity="0" rgba="0.15 0.15 0.17 1"/>
      <geom class="pad" size="0.004 0.008 0.034" pos="0.004 0 -0.028"/>
      <site name="tool" group="3"/>
      <camera name="wrist" pos="-0.014 0.055 -0.075" xyaxes="1 0 0 0 -0.87 -0.5" fovy="70"/>
      <body name="jaw" pos="-0.0281 0 -0.0747">
        <inertial mass="0.012" pos="0.0016 0 0.03" diaginertia="6.6e-6 5.3e-6 1.9e-6"/>
        <joint name="gripper" axis="0 -1 0" range="0 0.7" armature="0.028" damping="0.6" frictionloss="0.052"/>
        <!-- The pad lies flat on a part of 20 mm. -->
        <geom class="pad" size="0.003 0.008 0.016" pos="0.021 0 0.064" euler="0 0.27 0"/>
        <geom type="capsule" size="0.005" fromto="0 0 0 0.015 0 0.05" conaffinity="0" rgba="1 0.82 0.12 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="gripper" joint="gripper" kp="17.8" forcerange="-0.88 0.88"/>
  </actuator>
</mujoco>

<!-- A holder with a round 12 mm rod. The tool point is the middle of the rod's tip. -->
<mujoco>
  <include file="../scenes/contacts.xml"/>
  <worldbody>
    <body name="tool" gravcomp="1">
      <inertial mass="0.73" pos="0 0 0.03" diaginertia="0.0025 0.0017 0.001"/>
      <geom type="cylinder" size="0.016 0.015" pos="0 0 0.015" conaffinity="0" rgba="0.25 0.26 0.28 1"/>
      <geom name="rod" type="capsule" size="0.006 0.047" pos="0 0 0.067" contype="1" conaffinity="0" rgba="0.3 0.32 0.36 1"/>
      <site name="tool" pos="0 0 0.12" group="3"/>
      <camera name="wrist_1" pos="0.05 0 0.03" xyaxes="0 -1 0 -0.9 0 -0.44" fovy="70"/>
      <camera name="wrist_2" pos="0 0.05 0.03" xyaxes="1 0 0 0 -0.9 -0.44" fovy="70"/>
    </body>
  </worldbody>
</mujoco>

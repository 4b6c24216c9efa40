<!-- The tool of peg.xml, with a peg of bare steel. -->
<mujoco>
  <include file="../scenes/contacts.xml"/>
  <asset>
    <texture name="steel_peg" type="cube" builtin="flat" rgb1="0.66 0.67 0.69" mark="random" markrgb="0.56 0.57 0.59" random="0.4"
             width="12"/>
    <material name="steel_peg" texture="steel_peg" specular="0"/>
  </asset>
  <worldbody>
    <body name="tool" gravcomp="1">
      <inertial mass="0.73" pos="0 0 0.03" diaginertia="0.0025 0.0017 0.001"/>
      <geom type="box" size="0.022 0.022 0.03" pos="0 0 0.03" conaffinity="0" rgba="0.25 0.26 0.28 1"/>
      <geom name="peg" type="box" size="0.01 0.01 0.03" pos="0 0 0.09" contype="1" conaffinity="0" material="steel_peg"/>
      <site name="tool" pos="0 0 0.12" group="3"/>
      <geom type="box" size="0.03 0.012 0.006" pos="0.045 0 0.03" conaffinity="0" group="2" rgba="0.1 0.1 0.1 1"/>
      <geom type="box" size="0.012 0.03 0.006" pos="0 0.045 0.03" conaffinity="0" group="2" rgba="0.1 0.1 0.1 1"/>
      <camera name="wrist_1" pos="0.06 0 0.045" xyaxes="0 -1 0 -0.83 0 -0.56" fovy="58"/>
      <camera name="wrist_2" pos="0 0.06 0.045" xyaxes="1 0 0 0 -0.83 -0.56" fovy="58"/>
    </body>
  </worldbody>
</mujoco>

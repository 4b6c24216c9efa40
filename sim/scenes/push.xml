<!-- A puck of 30 by 22 mm and 80 g, and a flat mark of 40 mm, on a mat of 140 by 140 mm. Frames are on the table. -->
<mujoco model="push">
  <worldbody>
    <camera name="front" pos="0.74 0 0.31" xyaxes="0 1 0 -0.8 0 0.6" fovy="28"/>
    <camera name="closeup" pos="0.72 -0.14 0.2" xyaxes="0.53 0.85 0 -0.48 0.3 0.82" fovy="40"/>
    <geom type="box" size="0.07 0.07 0.0002" pos="0.5 0 0" conaffinity="0" rgba="0.85 0.85 0.82 1"/>
    <body name="mark" mocap="true" pos="0.5 0.05 0">
      <geom type="cylinder" size="0.02 0.0004" conaffinity="0" rgba="0.1 0.6 0.25 1"/>
    </body>
    <body name="puck" pos="0.5 -0.028 0">
      <freejoint/>
      <geom type="cylinder" size="0.015 0.011" pos="0 0 0.011" mass="0.08" contype="1" rgba="0.8 0.2 0.15 1"/>
    </body>
  </worldbody>
</mujoco>

<!-- A wall of 50 by 8 mm, 30 mm high, and a flat mark of 24 mm. Frames are on the table. -->
<mujoco model="obstacle">
  <worldbody>
    <camera name="front" pos="0.74 0 0.31" xyaxes="0 1 0 -0.8 0 0.6" fovy="28"/>
    <camera name="closeup" pos="0.72 -0.14 0.2" xyaxes="0.53 0.85 0 -0.48 0.3 0.82" fovy="40"/>
    <body name="mark" mocap="true" pos="0.5 0.05 0">
      <geom type="cylinder" size="0.012 0.0004" conaffinity="0" rgba="0.1 0.6 0.25 1"/>
    </body>
    <body name="wall" mocap="true" pos="0.5 0 0">
      <geom type="box" size="0.025 0.004 0.015" pos="0 0 0.015" rgba="0.25 0.45 0.75 1"/>
    </body>
  </worldbody>
</mujoco>

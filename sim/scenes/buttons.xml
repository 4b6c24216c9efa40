<!-- Two buttons, 14 mm across, in housings that light up. Each travels 8 mm against a spring, and its frame is the
     middle of its top. -->
<mujoco model="buttons">
  <default>
    <default class="button">
      <joint type="slide" axis="0 0 -1" range="0 0.008" stiffness="300" damping="5"/>
      <geom type="cylinder" size="0.007 0.005" pos="0 0 -0.005" mass="0.05"/>
    </default>
  </default>
  <worldbody>
    <camera name="front" pos="0.74 0 0.33" xyaxes="0 1 0 -0.8 0 0.6" fovy="21"/>
    <camera name="closeup" pos="0.72 -0.14 0.2" xyaxes="0.53 0.85 0 -0.48 0.3 0.82" fovy="40"/>
    <body name="red_box" mocap="true" pos="0.5 -0.03 0">
      <geom name="red_lamp" type="cylinder" size="0.016 0.005" pos="0 0 0.005"/>
      <body name="red" pos="0 0 0.02" gravcomp="1" childclass="button">
        <joint/>
        <geom rgba="0.9 0.1 0.1 1"/>
      </body>
    </body>
    <body name="green_box" mocap="true" pos="0.5 0.03 0">
      <geom name="green_lamp" type="cylinder" size="0.016 0.005" pos="0 0 0.005"/>
      <body name="green" pos="0 0 0.02" gravcomp="1" childclass="button">
        <joint/>
        <geom rgba="0.1 0.75 0.2 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>

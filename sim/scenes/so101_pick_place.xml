<!-- A 20 mm cube of 8 g, and a tray of 50 mm inside, with a rim of 8 mm. The tray's frame is the middle of its floor. -->
<mujoco model="so101_pick_place">
  <option cone="elliptic" impratio="10"/>
  <default>
    <default class="tray">
      <geom type="box" rgba="0.15 0.4 0.9 1"/>
    </default>
  </default>
  <worldbody>
    <camera name="front" pos="0.39 0 0.17" xyaxes="0 1 0 -0.65 0 0.76" fovy="46"/>
    <body name="tray" pos="0.2 0.05 0" mocap="true">
      <geom class="tray" size="0.025 0.025 0.0003" conaffinity="0"/>
      <geom class="tray" size="0.001 0.027 0.004" pos="0.026 0 0.004"/>
      <geom class="tray" size="0.001 0.027 0.004" pos="-0.026 0 0.004"/>
      <geom class="tray" size="0.025 0.001 0.004" pos="0 0.026 0.004"/>
      <geom class="tray" size="0.025 0.001 0.004" pos="0 -0.026 0.004"/>
    </body>
    <body name="cube" pos="0.2 -0.04 0.01">
      <freejoint/>
      <geom type="box" size="0.01 0.01 0.01" mass="0.008" contype="1" rgba="0.95 0.15 0.1 1"/>
    </body>
  </worldbody>
</mujoco>

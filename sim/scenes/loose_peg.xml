<!-- A loose peg of 18 by 12 by 32 mm, whose frame is the middle of its tip. It is uniform, so it can be knocked over.
     The hole is 19 by 13 mm and 11 mm deep, with a 1 mm chamfer. Its frame is the middle of its mouth. -->
<mujoco model="loose_peg">
  <option cone="elliptic" impratio="10"/>
  <asset>
    <!-- Mitred walls. MuJoCo collides convex shapes only. -->
    <mesh name="end" vertex="0.0095 -0.0065 -0.011  0.0095 0.0065 -0.011
                             0.0095 -0.0065 -0.001  0.0095 0.0065 -0.001
                             0.0105 -0.0075 0       0.0105 0.0075 0
                             0.017 -0.013 0         0.017 0.013 0
                             0.017 -0.013 -0.011    0.017 0.013 -0.011"/>
    <mesh name="side" vertex="-0.0095 0.0065 -0.011  0.0095 0.0065 -0.011
                              -0.0095 0.0065 -0.001  0.0095 0.0065 -0.001
                              -0.0105 0.0075 0       0.0105 0.0075 0
                              -0.017 0.013 0         0.017 0.013 0
                              -0.017 0.013 -0.011    0.017 0.013 -0.011"/>
  </asset>
  <default>
    <default class="socket">
      <geom type="mesh" rgba="0.25 0.45 0.75 1"/>
    </default>
  </default>
  <worldbody>
    <body name="socket" mocap="true" pos="0.5 0.028 0.011">
      <geom class="socket" mesh="end"/>
      <geom class="socket" mesh="end" euler="0 0 3.1415927"/>
      <geom class="socket" mesh="side"/>
      <geom class="socket" mesh="side" euler="0 0 3.1415927"/>
      <geom type="box" size="0.0096 0.0066 0.0005" pos="0 0 -0.0104" conaffinity="0" rgba="0.1 0.15 0.25 1"/>
    </body>
    <body name="plug" pos="0.5 -0.028 0">
      <freejoint/>
      <geom type="box" size="0.009 0.006 0.016" pos="0 0 0.016" mass="0.05" contype="1" rgba="0.9 0.45 0.1 1"/>
    </body>
  </worldbody>
</mujoco>

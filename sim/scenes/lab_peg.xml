<!-- The hole of peg_insert.xml in a steel plate of 600 by 600 mm. The object's frame is the middle of its mouth.
     No shadows are drawn, so the inside is darker by itself. -->
<mujoco model="lab_peg">
  <include file="lab.xml"/>
  <asset>
    <!-- One of four mitred walls. MuJoCo collides convex shapes only. -->
    <mesh name="wall" vertex="0.0105 -0.0105 -0.03   0.0105 0.0105 -0.03
                              0.0105 -0.0105 -0.001  0.0105 0.0105 -0.001
                              0.0115 -0.0115 0       0.0115 0.0115 0
                              0.03 -0.03 0           0.03 0.03 0
                              0.03 -0.03 -0.03       0.03 0.03 -0.03"/>
    <!-- The plate's face, in one piece and with one grain, so that no seam leads to the hole. -->
    <mesh name="face" inertia="shell"
          vertex="-0.0115 -0.0115 0  0.0115 -0.0115 0  0.0115 0.0115 0  -0.0115 0.0115 0
                  -0.3 -0.3 0  0.3 -0.3 0  0.3 0.3 0  -0.3 0.3 0
                  -0.3 -0.3 -0.01  0.3 -0.3 -0.01  0.3 0.3 -0.01  -0.3 0.3 -0.01"
        texcoord="-0.012778 -0.071875  0.012778 -0.071875  0.012778 0.071875  -0.012778 0.071875
                  -0.33333 -1.875  0.33333 -1.875  0.33333 1.875  -0.33333 1.875
                  -0.33333 -1.875  0.33333 -1.875  0.33333 1.875  -0.33333 1.875"
            face="0 4 5  0 5 1  4 8 9  4 9 5  1 5 6  1 6 2  5 9 10  5 10 6
                  2 6 7  2 7 3  6 10 11  6 11 7  3 7 4  3 4 0  7 11 8  7 8 4"/>
  </asset>
  <default>
    <default class="wall">
      <geom type="mesh" mesh="wall" rgba="0.42 0.43 0.45 1"/>
    </default>
  </default>
  <worldbody>
    <camera name="closeup" pos="0.68 -0.11 0.19" xyaxes="0.53 0.85 0 -0.45 0.28 0.85" fovy="40"/>
    <body name="object" mocap="true" pos="0.5 0 0.04">
      <geom class="wall"/>
      <geom class="wall" euler="0 0 1.5707963"/>
      <geom class="wall" euler="0 0 3.1415927"/>
      <geom class="wall" euler="0 0 -1.5707963"/>
      <geom type="box" size="0.03 0.03 0.005" pos="0 0 -0.035" rgba="0.2 0.2 0.21 1"/>
      <geom class="plate" size="0.135 0.3 0.02" pos="0.165 0 -0.02"/>
      <geom class="plate" size="0.135 0.3 0.02" pos="-0.165 0 -0.02"/>
      <geom class="plate" size="0.03 0.135 0.02" pos="0 0.165 -0.02"/>
      <geom class="plate" size="0.03 0.135 0.02" pos="0 -0.165 -0.02"/>
      <geom type="mesh" mesh="face" material="steel" pos="0 0 0.0001" conaffinity="0"/>
    </body>
  </worldbody>
</mujoco>

<!-- The plug and socket of usb_insert.xml in bare steel, with the socket sunk into a plate of 600 by 600 mm.
     No shadows are drawn, so the inside is darker by itself. -->
<mujoco model="lab_usb">
  <include file="lab.xml"/>
  <option cone="elliptic" impratio="10"/>
  <asset>
    <!-- Mitred walls. MuJoCo collides convex shapes only. -->
    <mesh name="end" vertex="0.0065 -0.00275 -0.011  0.0065 0.00275 -0.011
                             0.0065 -0.00275 -0.001  0.0065 0.00275 -0.001
                             0.0075 -0.00375 0       0.0075 0.00375 0
                             0.014 -0.01 0           0.014 0.01 0
                             0.014 -0.01 -0.011      0.014 0.01 -0.011"/>
    <mesh name="side" vertex="-0.0065 0.00275 -0.011  0.0065 0.00275 -0.011
                              -0.0065 0.00275 -0.001  0.0065 0.00275 -0.001
                              -0.0075 0.00375 0       0.0075 0.00375 0
                              -0.014 0.01 0           0.014 0.01 0
                              -0.014 0.01 -0.011      0.014 0.01 -0.011"/>
    <!-- The plate's face, in one piece and with one grain, so that no seam leads to the hole. -->
    <mesh name="face" inertia="shell"
          vertex="-0.0075 -0.00375 0  0.0075 -0.00375 0  0.0075 0.00375 0  -0.0075 0.00375 0
                  -0.3 -0.3 0  0.3 -0.3 0  0.3 0.3 0  -0.3 0.3 0
                  -0.3 -0.3 -0.01  0.3 -0.3 -0.01  0.3 0.3 -0.01  -0.3 0.3 -0.01"
        texcoord="-0.0083333 -0.023438  0.0083333 -0.023438  0.0083333 0.023438  -0.0083333 0.023438
                  -0.33333 -1.875  0.33333 -1.875  0.33333 1.875  -0.33333 1.875
                  -0.33333 -1.875  0.33333 -1.875  0.33333 1.875  -0.33333 1.875"
            face="0 4 5  0 5 1  4 8 9  4 9 5  1 5 6  1 6 2  5 9 10  5 10 6
                  2 6 7  2 7 3  6 10 11  6 11 7  3 7 4  3 4 0  7 11 8  7 8 4"/>
  </asset>
  <default>
    <default class="socket">
      <geom type="mesh" rgba="0.42 0.43 0.45 1"/>
    </default>
  </default>
  <worldbody>
    <camera name="closeup" pos="0.66 -0.1 0.12" xyaxes="0.53 0.85 0 -0.36 0.23 0.9" fovy="40"/>
    <body name="socket" mocap="true" pos="0.5 0.028 0.011">
      <geom class="socket" mesh="end"/>
      <geom class="socket" mesh="end" euler="0 0 3.1415927"/>
      <geom class="socket" mesh="side"/>
      <geom class="socket" mesh="side" euler="0 0 3.1415927"/>
      <geom type="box" size="0.0066 0.00285 0.0045" pos="0 0 -0.006" conaffinity="0" rgba="0.2 0.2 0.21 1"/>
      <geom class="plate" size="0.143 0.3 0.0055" pos="0.157 0 -0.0055"/>
      <geom class="plate" size="0.143 0.3 0.0055" pos="-0.157 0 -0.0055"/>
      <geom class="plate" size="0.014 0.145 0.0055" pos="0 0.155 -0.0055"/>
      <geom class="plate" size="0.014 0.145 0.0055" pos="0 -0.155 -0.0055"/>
      <geom type="mesh" mesh="face" material="steel" pos="0 0 0.0001" conaffinity="0"/>
    </body>
    <body name="plug" pos="0.5 -0.028 0.011">
      <freejoint/>
      <!-- Unlike a real plug's, its weight is at the tip, so it stands up again when it is knocked or dropped.
           A hand that cannot tilt could do nothing with one that lay on its side. -->
      <inertial mass="0.05" pos="0 0 0.0007" diaginertia="3e-6 3e-6 3e-6"/>
      <geom type="box" size="0.006 0.00225 0.006" pos="0 0 0.006" contype="1" material="steel_part"/>
      <geom type="box" size="0.009 0.006 0.01" pos="0 0 0.022" contype="1" material="steel_part"/>
    </body>
  </worldbody>
</mujoco>

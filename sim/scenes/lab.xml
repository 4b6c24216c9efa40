<!-- What the lab scenes share: brushed steel, and things that lie on a plate. Tape is too thin to collide. -->
<mujoco>
  <asset>
    <texture name="steel" type="2d" builtin="flat" rgb1="0.66 0.67 0.69" mark="random" markrgb="0.54 0.55 0.57" random="0.4"
             width="64" height="64"/>
    <material name="steel" texture="steel" specular="0"/>
    <texture name="steel_part" type="cube" builtin="flat" rgb1="0.86 0.87 0.89" mark="random" markrgb="0.76 0.77 0.79" random="0.4"
             width="12"/>
    <material name="steel_part" texture="steel_part" specular="0"/>
    <mesh name="nut" vertex="0.0075 0 0      0.00375 0.0065 0      -0.00375 0.0065 0
                             -0.0075 0 0     -0.00375 -0.0065 0    0.00375 -0.0065 0
                             0.0075 0 0.003  0.00375 0.0065 0.003  -0.00375 0.0065 0.003
                             -0.0075 0 0.003 -0.00375 -0.0065 0.003 0.00375 -0.0065 0.003"/>
  </asset>
  <default>
    <default class="plate">
      <geom type="box" group="3"/>
    </default>
    <default class="bore">
      <geom type="cylinder" conaffinity="0" rgba="0.27 0.27 0.29 1"/>
    </default>
  </default>
  <worldbody>
    <body name="masking_tape" mocap="true">
      <geom type="box" size="0.022 0.009 0.0003" conaffinity="0" rgba="0.85 0.78 0.55 1"/>
    </body>
    <body name="black_tape" mocap="true">
      <geom type="box" size="0.019 0.005 0.0003" conaffinity="0" rgba="0.17 0.17 0.18 1"/>
    </body>
    <body name="washer" mocap="true">
      <geom type="cylinder" size="0.012 0.0016" rgba="0.76 0.77 0.79 1"/>
      <geom class="bore" size="0.0065 0.0017"/>
    </body>
    <body name="small_washer" mocap="true">
      <geom type="cylinder" size="0.008 0.0012" rgba="0.76 0.77 0.79 1"/>
      <geom class="bore" size="0.004 0.0013"/>
    </body>
    <body name="nut" mocap="true">
      <geom type="mesh" mesh="nut" rgba="0.7 0.71 0.73 1"/>
      <geom class="bore" size="0.004 0.0031"/>
    </body>
  </worldbody>
</mujoco>

<!-- What every scene shares. The world frame is the arm's base frame, and the table top is z = 0. -->
<mujoco>
  <include file="contacts.xml"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <statistic extent="1" center="0.4 0 0.2"/>
  <visual>
    <!-- Shadows and multisampling cost 40 times the rest of a software render. -->
    <quality shadowsize="0" offsamples="0" numslices="20" numstacks="8"/>
    <headlight ambient="0.4 0.4 0.4" diffuse="0.25 0.25 0.25" specular="0 0 0"/>
    <map znear="0.01"/>
  </visual>
  <worldbody>
    <light directional="true" dir="-0.3 0.2 -1" diffuse="0.55 0.55 0.55" specular="0 0 0" castshadow="false"/>
    <geom name="table" type="box" size="0.6 0.5 0.02" pos="0.35 0 -0.02" rgba="0.72 0.68 0.6 1"/>
    <geom type="box" size="0.01 4 3" pos="-1.5 0 0" euler="0 0 -0.8" conaffinity="0" group="2" rgba="0.85 0.88 0.92 1"/>
    <camera name="overview" pos="1.0 -0.85 0.58" xyaxes="0.78 0.62 0 -0.17 0.215 0.96" fovy="42"/>
    <camera name="operator_view" pos="0.8 -0.12 0.25" xyaxes="0.37 0.93 0 -0.42 0.17 0.89" fovy="40"/>
  </worldbody>
</mujoco>

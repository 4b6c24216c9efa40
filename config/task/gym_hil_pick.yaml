# Lift a cube by 10 cm from a random place: gym-hil's pick task, from state. See docs/simulation.md.
name: gym_hil_pick
rate_hz: 10
max_steps: 100
gym:
  id: gym_hil/PandaPickCube-v0
  module: gym_hil
  kwargs: {random_block_position: true, reset_delay_seconds: 0}
  opengl: true  # it makes a renderer even when it observes no images
  success: info.succeed
  state: robot_rl.outside.pick_cube:state
  expert: robot_rl.outside.pick_cube:expert

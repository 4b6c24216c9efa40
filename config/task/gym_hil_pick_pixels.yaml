# @package _global_
# Lift a cube by 10 cm from a random place: gym-hil's pick task, from pixels. See docs/simulation.md.
demo_episodes: 30
task:
  name: gym_hil_pick_pixels
  rate_hz: 10
  max_steps: 100
  gym:
    id: robot_rl/PickCube-v0
    module: robot_rl.outside.suite
    kwargs: {size: 64}
    opengl: true
    observe: [front, wrist, agent_pos]
    success: info.succeed
    expert: robot_rl.outside.pick_cube:expert

# @package _global_
# Lift a cube: robosuite's Lift, from pixels. See docs/simulation.md.
demo_episodes: 5
task:
  name: robosuite_lift
  rate_hz: 10
  max_steps: 40
  gym:
    id: robot_rl/Robosuite-v0
    module: robot_rl.outside.suite
    kwargs: {task: Lift, size: 64}
    opengl: true
    observe: [front, wrist, robot]
    success: info.success
    expert: robot_rl.outside.suite.robosuite_experts:Lift.act

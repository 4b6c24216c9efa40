# @package _global_
# Turn a handle and pull the door open: robosuite's Door, from pixels. See docs/simulation.md.
demo_episodes: 10
task:
  name: robosuite_door
  rate_hz: 10
  max_steps: 80
  gym:
    id: robot_rl/Robosuite-v0
    module: robot_rl.outside.suite
    kwargs: {task: Door, size: 64}
    opengl: true
    observe: [front, wrist, robot]
    success: info.success
    expert: robot_rl.outside.suite.robosuite_experts:Door.act

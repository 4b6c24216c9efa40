# @package _global_
# Put one cube on another and let go: robosuite's Stack, from pixels. See docs/simulation.md.
demo_episodes: 10
task:
  name: robosuite_stack
  rate_hz: 10
  max_steps: 80
  gym:
    id: robot_rl/Robosuite-v0
    module: robot_rl.outside.suite
    kwargs: {task: Stack, size: 64}
    opengl: true
    observe: [front, wrist, robot]
    success: info.success
    expert: robot_rl.outside.suite.robosuite_experts:Stack.act

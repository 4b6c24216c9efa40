# @package _global_
# Push a T until it covers 95% of its mark. It has no expert, so give it people's demos=. See docs/simulation.md.
task:
  name: pusht
  rate_hz: 10
  max_steps: 300
  gym:
    id: robot_rl/PushT-v0
    module: robot_rl.outside.suite
    kwargs: {size: 96}
    observe: [image, agent_pos]
    success: info.is_success

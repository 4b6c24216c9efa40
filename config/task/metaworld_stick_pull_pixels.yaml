# @package _global_
# Pull a flask to a mark with a stick: Meta-World's stick-pull, from pixels. See docs/simulation.md.
demo_episodes: 5
task:
  name: metaworld_stick_pull_pixels
  rate_hz: 40
  max_steps: 100
  gym:
    id: robot_rl/MetaWorld-v0
    module: robot_rl.outside.suite
    kwargs: {task: stick-pull-v3, size: 96}
    opengl: true
    observe: [corner, "state[:4]"]
    success: info.success
    expert: robot_rl.outside.suite.meta_world:stick_pull

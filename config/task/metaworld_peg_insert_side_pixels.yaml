# @package _global_
# Put a peg sideways into a box: Meta-World's peg-insert-side, from pixels. See docs/simulation.md.
demo_episodes: 5
task:
  name: metaworld_peg_insert_side_pixels
  rate_hz: 40
  max_steps: 100
  gym:
    id: robot_rl/MetaWorld-v0
    module: robot_rl.outside.suite
    kwargs: {task: peg-insert-side-v3, size: 96}
    opengl: true
    observe: [corner, "state[:4]"]
    success: info.success
    expert: robot_rl.outside.suite.meta_world:peg_insert_side

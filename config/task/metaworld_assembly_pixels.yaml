# @package _global_
# Put a ring over a peg: Meta-World's assembly, from pixels. See docs/simulation.md.
demo_episodes: 5
task:
  name: metaworld_assembly_pixels
  rate_hz: 40
  max_steps: 100
  gym:
    id: robot_rl/MetaWorld-v0
    module: robot_rl.outside.suite
    kwargs: {task: assembly-v3, size: 96}
    opengl: true
    observe: [corner, "state[:4]"]
    success: info.success
    expert: robot_rl.outside.suite.meta_world:assembly

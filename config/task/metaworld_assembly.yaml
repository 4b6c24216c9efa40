# Put a ring over a peg: Meta-World's assembly, from state, with a sparse reward. See docs/simulation.md.
name: metaworld_assembly
rate_hz: 40
max_steps: 100
gym:
  id: Meta-World/goal_observable
  module: metaworld
  kwargs: {env_name: assembly-v3, seed: 0}
  wrappers:
    - use: robot_rl.outside.meta_world:FreshStarts
  action_repeat: 2
  success: info.success
  state: robot_rl.outside.meta_world:state
  expert: metaworld.policies:SawyerAssemblyV3Policy.get_action

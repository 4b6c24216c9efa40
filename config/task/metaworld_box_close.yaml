# Put the lid on a box: Meta-World's box-close, from state, with a sparse reward. See docs/simulation.md.
name: metaworld_box_close
rate_hz: 40
max_steps: 100
gym:
  id: Meta-World/goal_observable
  module: metaworld
  kwargs: {env_name: box-close-v3, seed: 0}
  wrappers:
    - use: robot_rl.outside.meta_world:FreshStarts
  action_repeat: 2
  success: info.success
  state: robot_rl.outside.meta_world:state
  expert: metaworld.policies:SawyerBoxCloseV3Policy.get_action

# Push a mug under a coffee machine: Meta-World's coffee-push, from state, with a sparse reward. See docs/simulation.md.
name: metaworld_coffee_push
rate_hz: 40
max_steps: 100
gym:
  id: Meta-World/goal_observable
  module: metaworld
  kwargs: {env_name: coffee-push-v3, seed: 0}
  wrappers:
    - use: robot_rl.outside.meta_world:FreshStarts
  action_repeat: 2
  success: info.success
  state: robot_rl.outside.meta_world:state
  expert: metaworld.policies:SawyerCoffeePushV3Policy.get_action

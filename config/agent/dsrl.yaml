# For base=: SAC chooses the input noise of a frozen flow or diffusion policy. Its step is one chunk.
defaults:
  - sac
  - _self_
method: dsrl
discount: 0.9
n_step: 3
warmup_steps: 100
temperature: 0.001
entropy_per_axis: 0.0
explore_share: 0.5
nudge: 0

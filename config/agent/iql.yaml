# Our reimplementation of IQL (Kostrikov et al., 2021), on episodes weighted by their return.
defaults: []
method: iql
pooled: true
return_temperature: 0.3
pretrain_updates: 4000
takeover_penalty: 0.05
n_step: 3
explore_share: 0.5
network:
  predict_goal: true
  goal_only: true

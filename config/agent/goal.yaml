# RLPD behind one predicted goal pose, helped by what the operator's actions and the successful episodes already show.
defaults: []
demo_share: 0.5
clone_weight: 0.05
pretrain_updates: 1000
takeover_penalty: 0.05
n_step: 3
actor_every: 2
temperature: 0.002
explore_share: 0.5
network:
  predict_goal: true
  goal_only: true

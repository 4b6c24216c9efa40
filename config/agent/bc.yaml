# Behaviour cloning: it copies the demos, and learns nothing afterwards.
defaults: []
reinforce: false
clone_weight: 1.0
pretrain_updates: 3000
updates_per_step: 0
takeovers_are_demos: false
explore_share: 0
nudge: 0
network:
  backbone: resnet18
  hindsight: true

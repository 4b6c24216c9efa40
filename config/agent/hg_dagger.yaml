# Our reimplementation of HG-DAgger (Kelly et al., 2019): it copies the demos, and then the takeovers too.
defaults: []
reinforce: false
clone_weight: 1.0
pretrain_updates: 3000
explore_share: 0
nudge: 0
network:
  backbone: resnet18
  hindsight: true

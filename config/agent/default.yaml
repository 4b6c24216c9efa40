# A clone that sees through hindsight labels and imitates what works, corrected by RLPD's critics.
demo_share: 0.5
clone_weight: 0.4
pretrain_updates: 2000
critic_warmup: 200
takeover_penalty: 0.05
n_step: 3
actor_every: 2
explore_share: 0.5
nudge: 0
network:
  backbone: resnet18
  hindsight: true

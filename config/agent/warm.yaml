# For init=: it first lets the policy drive as it came, as in WSRL (Zhou et al., 2024).
defaults:
  - goal
  - _self_
pretrain_updates: 0
warmup_steps: 60
critic_warmup: 300
critic_pretrain_updates: 2000
learning_rate: 3.0e-4

# For base=: agent=goal learns a correction to a frozen policy, as in ResFiT (Ankile et al., 2025).
defaults:
  - warm
  - _self_
learning_rate: 1.0e-3  # the correction starts from nothing
network:
  residual: 1.0

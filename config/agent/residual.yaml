# For base=: the default agent learns a correction to a frozen policy, as in ResFiT (Ankile et al., 2025).
defaults:
  - warm
  - _self_
network:
  residual: 1.0

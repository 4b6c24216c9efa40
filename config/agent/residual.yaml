# For base=: the default agent learns what to add to a frozen policy's action, as in ResFiT (Ankile et al., 2025).
defaults:
  - default
  - _self_
network:
  backbone: null  # the base has seen the scene already
  residual: 2.0
  # Unused here. Runs of release 3c903b3 have them, and may name this agent again when they resume.
  predict_goal: true
  goal_only: true

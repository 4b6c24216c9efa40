# For the twin, ahead of init=: the critics see its ground truth, and early episodes start near the goal.
defaults:
  - goal
  - _self_
curriculum: true
updates_per_step: 1
photometric: 1
network:
  privileged: true

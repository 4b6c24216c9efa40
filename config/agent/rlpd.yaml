# Our reimplementation of RLPD (Ball et al., 2023): SAC with half of each batch from the demos.
defaults: []
demo_share: 0.5
takeovers_are_demos: false
actor_every: 2
network:
  critics: 10

# Our reimplementation of SERL (Luo et al., 2024). docs/methods.md lists where it differs.
defaults: []
demo_share: 0.5
takeovers_are_demos: false
actor_every: 4
discount: 0.96
network:
  critics: 10

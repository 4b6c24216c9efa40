# Our reimplementation of HIL-SERL (Luo et al., 2024). docs/methods.md lists where it differs.
defaults: []
demo_share: 0.5
actor_every: 2

# For pre-training: each start draws its own dynamics, delay, camera mounts, light and surfaces.
defaults:
  - twin
  - _self_
noise: 1
friction: 1
mass: 1
response: 1
latency: 1
mounts: 1
light: 1
textures: 1

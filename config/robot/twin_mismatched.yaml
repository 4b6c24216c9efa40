# A stand-in for a real cell: it departs from the twin in the same way at every start. No method may read these values.
defaults:
  - twin
  - _self_
sensor_delay: 0.02
action_delay: 0.04
mismatch:
  stiffness: 1.15
  damping: 1.2
  joint_friction: 1.2
  contact_friction: 1.5
  payload: 0.1
  mount_shift: 0.003
  mount_turn: 0.035
  light: 1
  textures: 1
  seed: 1

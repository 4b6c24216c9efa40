# The twin of an SO-101: five servos that sag, with backlash and 4096 steps a turn, and no force sensor.
defaults:
  - twin
  - _self_
arm: so101
action_delay: 0.02
joints: {max_lead: 0.1, lag: 0.07, contact_damping: 200}

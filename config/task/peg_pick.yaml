# Pick up a standing peg, and lift it. peg_place goes on from there.
name: peg_pick
scene: peg_pick
gripper: true
rate_hz: 10
max_steps: 100
action_scale: {translation: 0.01, rotation: 0.06}
workspace:
  low: [0.46, -0.07, 0.018]
  high: [0.54, 0.01, 0.06]
  max_rotation: [0.03, 0.03, 0.8]
reset:
  room: {low: [0.46, -0.07, 0.018], high: [0.54, 0.065, 0.06]}  # it may begin over the hole
  steps: [{gripper: open}, {retreat: 0.025}]
  position: [0.5, -0.028, 0.05]
  jitter: [0.005, 0.005, 0.0]
  gripper: open

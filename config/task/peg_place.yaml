# Put the peg in the hand into a hole whose mouth is at z = 0.011. task.after= starts it where peg_pick ends.
name: peg_place
scene: peg_place
gripper: true
rate_hz: 10
max_steps: 100
action_scale: {translation: 0.01, rotation: 0.06}
workspace:
  low: [0.46, -0.07, 0.018]
  high: [0.54, 0.065, 0.06]
  max_rotation: [0.03, 0.03, 0.8]
reset:
  steps: [{retreat: 0.02}]
  position: [0.5, -0.028, 0.044]
  jitter: [0.005, 0.005, 0.0]
  gripper: closed

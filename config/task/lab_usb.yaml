# usb_insert in bare steel, on a large plate among clutter. The plate's face and the socket's mouth are at z = 0.011.
name: lab_usb
scene: lab_usb
operator: realistic
gripper: true
rate_hz: 10
max_steps: 400
action_scale: {translation: 0.01, rotation: 0.06}
workspace:
  low: [0.46, -0.07, 0.018]
  high: [0.54, 0.065, 0.071]
  max_rotation: [0.03, 0.03, 0.8]
reset:
  position: [0.5, -0.028, 0.061]
  jitter: [0.005, 0.005, 0.0]
  steps: [{gripper: open}]  # a plug that is held askew would jam in the socket
  gripper: open

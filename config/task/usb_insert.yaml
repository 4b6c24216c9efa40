# @package _global_
# Pick up a standing plug, and put it into a socket whose mouth is at z = 0.011.
task:
  name: usb_insert
  scene: usb_insert
  gripper: true
  rate_hz: 10
  max_steps: 140
  action_scale: {translation: 0.01, rotation: 0.06}
  workspace:
    # The fingertips stay above the socket.
    low: [0.46, -0.07, 0.018]
    high: [0.54, 0.065, 0.06]
    max_rotation: [0.03, 0.03, 0.8]
  reset:
    steps: [{gripper: open}]  # a plug that is held askew would jam in the socket
    position: [0.5, -0.028, 0.05]
    jitter: [0.005, 0.005, 0.0]
    gripper: open

# @package _global_
# The first arm hands a baton to the second, which faces it. Neither workspace alone spans the gap between them.
task:
  name: handover
  scene: handover
  gripper: true
  rate_hz: 10
  max_steps: 150
  action_scale: {translation: 0.01, rotation: 0.06}
  workspace:
    low: [0.435, -0.045, 0.215]
    high: [0.505, 0.045, 0.285]
    max_rotation: [0.01, 0.01, 0.01]  # the baton is a long lever
  reset:
    position: [0.45, 0.0, 0.25]
    jitter: [0.01, 0.02, 0.02]
    gripper: closed
  second_arm:
    workspace:
      low: [0.626, -0.045, 0.215]
      high: [0.69, 0.045, 0.285]
      orientation: [0.0, 1.0, 0.0, 0.0]
      max_rotation: [0.03, 0.03, 0.4]
    reset:
      steps: [{gripper: open}]  # first, or it could not leave while both hands hold the baton
      position: [0.68, 0.0, 0.25]
      gripper: open
camera:
  names: [second_top, second_side]

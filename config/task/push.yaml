# @package _global_
# Push a puck to a mark. The rod stays too low to pass over the puck.
task:
  name: push
  scene: push
  operator: realistic
  rate_hz: 10
  max_steps: 300
  action_scale: {translation: 0.015, rotation: 0.06}
  gains: {clip: 0.0075}
  workspace:
    low: [0.4, -0.1, 0.003]
    high: [0.6, 0.1, 0.009]
    max_rotation: [0.03, 0.03, 0.05]
  reset:
    position: [0.5, -0.075, 0.006]
    jitter: [0.005, 0.005, 0.0]
camera:
  names: [front, wrist_1]

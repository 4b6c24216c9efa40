# @package _global_
# Press the red button, then the green one.
task:
  name: buttons
  scene: buttons
  operator: realistic
  rate_hz: 10
  max_steps: 300
  action_scale: {translation: 0.015, rotation: 0.06}
  gains: {clip: 0.0075}
  workspace:
    low: [0.445, -0.055, 0.012]
    high: [0.555, 0.055, 0.055]
    max_rotation: [0.03, 0.03, 0.05]
  reset:
    position: [0.5, 0.0, 0.042]
    jitter: [0.005, 0.005, 0.0]
camera:
  names: [front, wrist_1]

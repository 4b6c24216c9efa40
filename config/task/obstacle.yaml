# @package _global_
# Go round a wall, 30 mm high, to a mark. Only the reset may rise above the wall.
task:
  name: obstacle
  scene: obstacle
  operator: realistic
  rate_hz: 10
  max_steps: 300
  action_scale: {translation: 0.015, rotation: 0.06}
  gains: {clip: 0.0075}
  workspace:
    low: [0.41, -0.085, 0.006]
    high: [0.59, 0.085, 0.018]
    max_rotation: [0.03, 0.03, 0.05]
  reset:
    position: [0.5, -0.065, 0.012]
    jitter: [0.005, 0.005, 0.0]
    room: {low: [0.41, -0.085, 0.006], high: [0.59, 0.085, 0.06]}
    steps: [{retreat: 0.035}]
    waypoints: [[0.5, -0.065, 0.05]]
camera:
  names: [front, wrist_1]

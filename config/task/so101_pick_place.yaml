# @package _global_
# Put a cube into a tray with an SO-101. It goes with robot=twin_so101 or robot=so101.
task:
  name: so101_pick_place
  scene: so101_pick_place
  operator: realistic
  gripper: true
  rate_hz: 10
  max_steps: 300
  action_scale: {translation: 0.012, rotation: 0.1}
  gains: {clip: 0.006, rotation_clip: 0.1}
  workspace:
    low: [0.15, -0.08, 0.007]
    high: [0.26, 0.09, 0.055]
    orientation: [0.0, 1.0, 0.0, 0.0]  # pointing down, with wrist_roll near zero
    max_rotation: [0.03, 0.03, 0.5]
  reset:
    position: [0.2, -0.02, 0.048]
    jitter: [0.01, 0.01, 0.003]
    gripper: open
camera:
  names: [wrist, front]

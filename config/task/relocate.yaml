# @package _global_
# Take a ball over the ridge at x = 0.5 into the other bin, and then back. Nobody resets the scene.
task:
  name: relocate
  scene: relocate
  gripper: true
  two_way: true
  rate_hz: 10
  max_steps: 130
  action_scale: {translation: 0.01, rotation: 0.06}
  workspace:
    # The open fingers stay inside the guards.
    low: [0.44, -0.028, 0.011]
    high: [0.56, 0.028, 0.052]
    max_rotation: [0.03, 0.03, 0.05]
  reset:
    # Over bin B, where a ball that is still held falls. On the ridge it could balance, and later roll off unearned.
    position: [0.531, 0.0, 0.047]
    jitter: [0.016, 0.026, 0.004]
    gripper: open
    scene: false

# peg_insert in bare steel, on a large plate among clutter. The hole's mouth is at z = 0.04.
name: lab_peg
scene: lab_peg
operator: realistic
rate_hz: 10
max_steps: 300
action_scale: {translation: 0.01, rotation: 0.06}
workspace:
  low: [0.45, -0.05, 0.008]
  high: [0.55, 0.05, 0.11]
  max_rotation: [0.03, 0.03, 0.5]
reset:
  position: [0.5, 0.0, 0.084]
  jitter: [0.005, 0.005, 0.0]

# Swing a pendulum up and hold it, with Gymnasium's own dense reward and no demos. See docs/simulation.md.
name: pendulum
rate_hz: 20
max_steps: 200
gym:
  id: Pendulum-v1

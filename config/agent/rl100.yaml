# Our reimplementation of RL-100 (Lei et al., 2025). docs/methods.md lists where it differs.
defaults: []
method: rl100
pooled: true
return_temperature: 0.5
clone_weight: 1.0
pretrain_updates: 3000
takeover_penalty: 0.05
n_step: 3
network:
  hidden: 256
  denoising_steps: 10
  predict_goal: true
  goal_only: true

# agent=hil_serl with the default agent's lower temperature, and every other episode without noise.
defaults: [hil_serl, _self_]
temperature: 0.002
explore_share: 0.5
network: {predict_goal: false, goal_only: false}

"""RL-100 (Lei et al., 2025): its agent, its schedule of stages, and the learner that works through them."""

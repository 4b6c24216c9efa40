"""A residual and the RL-100 pipeline, through the nodes."""

import numpy as np
from helpers import RL100, ROOT, TINY

from robot_rl.core.episode import BASE_ACTIONS
from robot_rl.runs.run_folder import RunFolder


def test_steps_do_not_wait_for_a_slow_base(start, tmp_path):
    base = f"base={ROOT}/tests/support/devices/bases.py:slow"
    short = ["teleop=none", "eval_episodes=0", "task.max_steps=30", "stop.robot_minutes=0.12"]
    start("train", *TINY, base, *short, "run_dir=run").finish()
    proposed = RunFolder(tmp_path / "run").episodes.episodes()[0].load().extras[BASE_ACTIONS][:, 5]
    assert not proposed[:2].any()
    assert np.count_nonzero(proposed) > len(proposed) / 2


def test_the_arm_waits_for_each_stage_of_the_pipeline(start, tiny_run, tmp_path):
    result = start("train", *TINY, *RL100, f"data={tiny_run}", "task.max_steps=8", "run_dir=run").finish()
    assert (result["stopped_by"], result["updates"]) == ("finished", 38)
    assert [stored.info.policy_version for stored in RunFolder(tmp_path / "run").episodes.episodes()] == [
        15,
        15,
        30,
        30,
    ]

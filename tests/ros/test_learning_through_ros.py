"""A run that must learn, through real ROS nodes, in real time."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import PATIENT, alive

from robot_rl.runs.run_folder import RunFolder


@pytest.mark.learns
@pytest.mark.timeout(600)
def test_reach_is_learned_through_ros(start):
    budget = ["agent.pretrain_updates=500", "stop.robot_minutes=1", "eval_episodes=40"]
    command = start("train", "task=reach", *budget, *PATIENT)
    summary = command.finish(seconds=580)
    assert (summary["stopped_by"], summary["eval"]["episodes"]) == ("budget", 40)
    assert summary["eval"]["successes"] >= 34
    assert summary["updates"] > 1000
    demos = RunFolder(Path(summary["run_dir"])).demos.episodes()
    assert summary["eval"]["cycle_seconds"] < np.mean([stored.load().seconds for stored in demos])
    assert re.search(r"0\.\d robot-min \| success \d+% \| takeover \d+% \| \d+ updates/s", command.log)
    assert not any(map(alive, command.nodes.values()))

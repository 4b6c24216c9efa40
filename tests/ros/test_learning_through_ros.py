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
    command = start(
        "train", "task=reach", "agent.pretrain_updates=500", "stop.streak=30", "stop.give_up_minutes=7", *PATIENT
    )
    summary = command.finish(seconds=580)
    assert (summary["stopped_by"], summary["eval"]["episodes"]) == ("reliable", 100)
    assert summary["eval"]["successes"] >= 90
    # Cloning alone gets far on this task, but only learning from reward outpaces the demos.
    demos = RunFolder(Path(summary["run_dir"])).demos.episodes()
    assert summary["eval"]["cycle_seconds"] < np.mean([stored.load().seconds for stored in demos])
    assert re.search(r"0\.\d robot-min \| success \d+% \| takeover \d+% \| \d+ updates/s", command.log)
    assert not any(map(alive, command.nodes.values()))

"""A disk that refuses a write."""

import errno
import os

import pytest
from helpers import numbered_episode

from robot_rl.core.errors import RobotRLError
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs.disk import Disk


def test_a_stop_on_a_full_disk_says_what_is_lost_and_leaves_no_part_of_it(lockstep, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    actor, store = lockstep("task=reach", "camera=none")[0], EpisodeStore(tmp_path)
    actor.quit_requested = lambda: True
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RobotRLError, match="the last write is lost"):
        Disk(actor, tmp_path, 0).write(lambda: store.add(numbered_episode()))
    assert not list(tmp_path.iterdir())

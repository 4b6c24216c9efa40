"""A disk that really fills up."""

import json
import os
import signal
from contextlib import closing, suppress

import pytest
from helpers import TINY, wait_for
from machines import Machine, can_make_machines

from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.run_folder import RunFolder


@pytest.mark.skipif(not can_make_machines(), reason="needs root, to mount a small disk")
def test_a_full_disk_pauses_the_run_and_costs_no_episode(tmp_path):
    with closing(Machine(tmp_path / "machine")) as machine:
        disk = machine.mount_disk("disk", megabytes=20)
        run, filler = RunFolder(disk / "run"), disk / "filler"
        options = [
            "task.max_steps=15",
            "recovery.free_gb=0.005",
            "agent.checkpoint_updates=2",
            "stop.robot_minutes=100",
        ]
        command = machine.start("train", *TINY, *options, "run_dir=disk/run")
        for size, message in ((14, "has less than the 0.005 GB"), (20, "is full")):
            before = len(run.episodes.paths())
            wait_for(lambda before=before: len(run.episodes.paths()) > before, 90)
            wait_for(lambda: run.episodes.paths()[-1].stat().st_mtime < os.path.getmtime(_touch(disk)) - 0.3)
            with suppress(OSError):
                filler.write_bytes(bytes(size << 20))
            command.wait_for_log(f"Paused: the disk of .* {message}")
            filler.unlink()
        paused = len(run.episodes.paths())
        wait_for(lambda: len(run.episodes.paths()) > paused + 1)
        command.process.send_signal(signal.SIGINT)
        command.finish()
        stored = run.episodes.episodes()
        assert [each.load().info.index for each in stored] == list(range(len(stored)))
        assert {each.id for each in stored} <= {each.id for each in EpisodeStore(run.learner / "episodes").episodes()}
        assert all(json.loads(line) for line in (run.path / "metrics.jsonl").read_text().splitlines())


def _touch(folder):
    """The disk's own time. An episode is under way a little after the last was stored."""
    (folder / "clock").touch()
    return folder / "clock"

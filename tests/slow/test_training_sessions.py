"""Longer training runs through real ROS nodes."""

import signal

import pytest
from helpers import PATIENT, TINY, alive, wait_for
from probe import probing

from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.run_folder import RunFolder

ENDLESS = ["train", *TINY, "stop.robot_minutes=100", "run_dir=run", *PATIENT]


def ids(store):
    return {stored.id for stored in store.episodes()}


def test_ctrl_c_and_sigterm_save_everything_and_the_run_resumes(start, tmp_path):
    command, run = start(*ENDLESS), RunFolder(tmp_path / "run")
    with probing(command.namespace) as probe:
        probe.expect(lambda: probe.learner.content.get("online_steps"))
        probe.expect_phase("resetting")
        probe.expect_mode("command")
        probe.ask("operator/pause")
        probe.expect_phase("paused")
        probe.ask("operator/discard")
        probe.expect(run.episodes.discarded)
        probe.ask("operator/resume")
        probe.expect_phase("acting")
    command.process.send_signal(signal.SIGINT)
    first = command.finish()
    assert first["stopped_by"] == "signal"
    assert not any(map(alive, command.nodes.values()))
    assert ids(EpisodeStore(run.learner / "episodes")) == ids(run.demos) | ids(run.episodes)

    kept = ids(run.episodes)
    resumed = start("train", "run_dir=run")
    wait_for(lambda: ids(run.episodes) > kept)
    resumed.process.terminate()  # as from a script
    second = resumed.finish()
    assert second["stopped_by"] == "signal"
    assert second["updates"] == run.saved_updates() > 0
    assert not any(map(alive, resumed.nodes.values()))
    new = [stored.info for stored in run.episodes.episodes() if stored.id not in kept]
    assert new[0].policy_version >= first["updates"] > 5
    assert second["episodes"] == len(kept) + len(new)


@pytest.mark.timeout(600)
def test_a_long_streak_means_a_high_score(start):
    budget = ["agent.pretrain_updates=500", "stop.streak=30", "stop.give_up_minutes=7"]
    summary = start("train", "task=reach", *budget, *PATIENT).finish(seconds=580)
    assert (summary["stopped_by"], summary["eval"]["episodes"]) == ("reliable", 100)
    assert summary["eval"]["successes"] >= 90

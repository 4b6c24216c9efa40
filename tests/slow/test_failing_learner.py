"""A learner that crashes or freezes, through real ROS nodes."""

import os
import signal

from helpers import POINT_ARM, SMALL_AGENT, TINY, WITH_PLUGINS, alive, unique_namespace, wait_for

from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.run_folder import RunFolder

ARM = [*POINT_ARM, "robot.attended=false", "camera=none", "teleop=none"]
ENDLESS = ["train", *TINY, "stop.robot_minutes=100", "run_dir=run"]
TRAIN = ["train", *ARM, "agent=sac", *SMALL_AGENT, "task.max_steps=10", "run_dir=run"]


def test_an_exception_in_the_learner_is_named_and_leaves_nothing_behind(start, tmp_path):
    broken = ["agent.plugin=broken_agent:BrokenAgent", "recovery.restarts=1", f"namespace={unique_namespace()}"]
    command = start(*TRAIN, *broken, env=WITH_PLUGINS)
    assert command.process.wait(120) == 1
    assert "The learner node crashed with ZeroDivisionError" in command.result["error"]
    assert command.log.count("The learner node ended with status 1. It restarts") == 1
    assert not any(alive(command.pid_of(name)) for name in command.nodes)
    assert RunFolder(tmp_path / "run").episodes.episodes()


def ids(store):
    return {stored.id for stored in store.episodes()}


def test_a_frozen_learner_does_not_block_the_actor(start, tmp_path):
    command, run = start(*ENDLESS, "agent=sac", "task.max_steps=10"), RunFolder(tmp_path / "run")
    wait_for(lambda: ids(run.episodes))
    os.kill(command.nodes["learner"], signal.SIGSTOP)
    try:
        command.wait_for_log("The learner is silent")
        unsent = ids(run.episodes) - ids(EpisodeStore(run.learner / "episodes"))
    finally:
        os.kill(command.nodes["learner"], signal.SIGCONT)
    assert len(unsent) >= 2
    wait_for(lambda: unsent <= ids(EpisodeStore(run.learner / "episodes")))

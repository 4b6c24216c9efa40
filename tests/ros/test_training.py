"""Whole jobs through real ROS nodes, in real time."""

import os
import signal
from pathlib import Path

import numpy as np
from helpers import PATIENT, TINY, alive, wait_for
from probe import probing

import robot_rl
from robot_rl.runs.run_folder import RunFolder

ENDLESS = ["train", *TINY, "stop.robot_minutes=100", "run_dir=run", *PATIENT]
BLIND = [*ENDLESS, "camera=none", "agent=sac", "task.max_steps=10"]
"""It has no demos to record and no pictures to draw, and so soon has a finished episode."""


def ids(store):
    return {stored.id for stored in store.episodes()}


def test_a_killed_arm_fails_the_run_and_leaves_nothing_behind(start, tmp_path):
    command = start(*BLIND)
    finished = wait_for(lambda: ids(RunFolder(tmp_path / "run").episodes))
    os.kill(command.nodes["twin"], signal.SIGKILL)
    assert "twin node was killed by SIGKILL" in command.finish(status=1)["error"]
    assert not any(map(alive, command.nodes.values()))
    assert finished <= ids(RunFolder(tmp_path / "run").episodes)


def test_the_learner_learns_from_an_episode_that_is_still_under_way(start, tmp_path):
    command = start(*BLIND, "task.max_steps=2000", "teleop=none", "task.stuck=null")
    with probing(command.namespace) as probe:
        probe.expect(lambda: probe.learner.content.get("updates"))
        assert probe.learner.content["online_steps"] >= 20
    assert not ids(RunFolder(tmp_path / "run").episodes)


def test_nodes_keep_the_lock_save_and_die_with_a_killed_supervisor(start, tmp_path):
    command = start(*BLIND)
    with probing(command.namespace) as probe:  # before its first update, the learner has nothing to save
        probe.expect(lambda: probe.learner.content.get("updates"))
    os.kill(command.nodes["learner"], signal.SIGSTOP)
    try:
        command.process.kill()
        assert "Another process is training" in start("train", "run_dir=run").finish(status=2)["error"]
    finally:
        os.kill(command.nodes["learner"], signal.SIGCONT)
    wait_for(lambda: not any(map(alive, command.nodes.values())), 30)
    assert list(tmp_path.glob("run/learner/checkpoints/*.safetensors"))


def test_record_and_deploy_run_through_the_nodes(start, tiny_run):
    assert start("record", "task=reach", "episodes=2", "out=demos", *PATIENT).finish()["episodes"] == 2
    deploy = start("deploy", f"policy={tiny_run}", "episodes=2", "task.max_steps=10", *PATIENT)
    assert deploy.finish()["episodes"] == 2
    assert set(deploy.nodes) == {"actor", "reset", "controller", "twin"}


def test_make_env_starts_and_stops_its_own_twin():
    with robot_rl.make_env("task=reach", "camera=none", *PATIENT) as env:
        env.reset(seed=0)
        states = [env.step(np.array([0, 0, 1, 0, 0, 0], np.float32))[0]["state"] for _ in range(4)]
    assert states[-1][2] > 0.005
    assert not Path(f"/proc/self/task/{os.getpid()}/children").read_text()

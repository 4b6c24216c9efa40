"""Long chains of commands in lockstep, each of which takes up what the last one left."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, TINY

from robot_rl.data.weights import Weights
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

BASES = ROOT / "tests" / "support" / "devices" / "bases.py"
SHORT = [*TINY, "transport=local", "stop.robot_minutes=0.1", "task.max_steps=12", "agent.warmup_steps=0"]


def test_a_residual_begins_as_its_base_learns_and_takes_it_wherever_it_goes(cli, tiny_run, tmp_path):
    shutil.copytree(tiny_run, "frozen")
    arguments = ["train", "base=frozen", *SHORT, "agent.critic_warmup=0", "agent.pretrain_updates=0", "run_dir=run"]
    assert cli(*arguments)["demos"] == 0
    assert cli(*arguments, "stop.robot_minutes=0.2")["updates"] > 0
    seen = {name: array[3] for name, array in RunFolder(tiny_run).demos.episodes()[0].load().observations.items()}
    frozen = load_policy(tiny_run).act(seen)
    assert load_policy(Path("run")).act(seen) == pytest.approx(frozen)
    assert "another base" in cli(*arguments, f"base={BASES}:chunks", fails=True)["error"]
    assert "residual" in cli("train", "base=run", fails=True)["error"]
    assert "residual" in cli("train", "init=run", fails=True)["error"]

    shutil.rmtree("frozen")
    Path("run").rename("moved")
    assert cli("train", "run_dir=moved", "stop.robot_minutes=0.25")["robot_minutes"] >= 0.25
    # So short a run cannot prove its correction, which would then get a version of its own.
    weights, context = Weights.read(policy := RunFolder(Path("moved")).policy)
    policy.write_bytes(replace(weights, version=1).pack(**context))
    expected = load_policy(Path("moved")).act(seen)
    assert expected != pytest.approx(frozen, abs=1e-4)
    cli("export", "policy=moved", "out=out/policy.onnx")
    shutil.rmtree("moved")
    Path("out").rename("shipped")
    assert load_policy(Path("shipped/policy.onnx")).act(seen) == pytest.approx(expected, abs=1e-4)
    assert cli("eval", "policy=shipped/policy.onnx", "episodes=1")["episodes"] == 1


def test_to_a_fit_a_run_brings_its_task_but_not_its_robot(cli):
    cell = ["robot.mismatch.stiffness=0.8", "robot.noise=0.1", "task.gains.stiffness=1500", "camera=none"]
    cli("train", *TINY, *cell, "demo_episodes=3", "transport=local", "stop.robot_minutes=0.02", "run_dir=run")
    result = cli("fit", "path=run", "episodes=3", "out=mine.yaml")
    assert result["fitted"]["stiffness"] == pytest.approx(0.8, rel=0.1)
    assert not load_config(["robot=mine.yaml"]).robot.noise

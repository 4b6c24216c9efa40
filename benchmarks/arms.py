"""The figures of arms that take joint positions. Real drivers run against stand-ins that have the twin behind them."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hardware
from commands import ROOT, RUNS, robot_rl


def layer(seed: int) -> dict[str, Any]:
    from own_arms import forward_kinematics_error
    from random_commands import count_joint_violations

    with tempfile.TemporaryDirectory() as folder:
        return {
            arm: count_joint_violations(arm, Path(folder), 100_000, seed)
            | {"forward_kinematics_mm": 1000 * forward_kinematics_error(arm, Path(folder), 1000)}
            for arm in ("so101", "ur5e")
        }


def holds(kind: str, seed: int) -> dict[str, Any]:
    from joint_cell import JointCell
    from joint_holds import hold_trials

    with tempfile.TemporaryDirectory() as folder, JointCell(Path(folder), kind, "camera.size=16") as cell:
        return {case: hardware.worst(trials) for case, trials in hold_trials(cell, 10, seed).items()}


def peg_through_ros2_control(seed: int) -> dict[str, Any]:
    """The demos are recorded in lockstep, on the same arm. Training and trials go through the driver."""
    from joint_cell import JointCell

    folder = RUNS / f"peg_through_ros2_control-{seed}"
    shutil.rmtree(ROOT / folder, ignore_errors=True)
    (ROOT / folder).mkdir(parents=True)
    with JointCell(ROOT / folder, "ros2_control") as cell:
        demos, run = folder / "demos", folder / "run"
        robot_rl("record", f"robot.arm={folder}/ur5e.urdf", "transport=local", f"seed={seed}", f"out={demos}")
        cell.start_nodes()
        joined = [*cell.joined, f"seed={seed}"]
        training = ["teleop=simulated", "stop.robot_minutes=3", "agent.threads=1", f"demos={demos}", f"run_dir={run}"]
        return {
            "train": robot_rl("train", *joined, *training),
            "deploy": robot_rl("deploy", *joined, "teleop=none", f"policy={run}", "episodes=100"),
        }


def so101_through_sdk(seed: int) -> dict[str, Any]:
    """It needs the run of `default_so101_pick_place`."""
    from joint_cell import JointCell

    with tempfile.TemporaryDirectory() as folder, JointCell(Path(folder), "so101") as cell:
        cell.start_nodes()
        policy = f"policy={RUNS}/default_so101_pick_place-{seed}"
        return robot_rl("deploy", *cell.joined, "teleop=none", policy, f"seed={seed + 1000}", "episodes=10")


BENCHMARKS: dict[str, Callable[[int], dict[str, Any]]] = {
    "cartesian_layer": layer,
    **{f"hold_{kind}": partial(holds, kind) for kind in ("so101", "ros2_control")},
    "peg_through_ros2_control": peg_through_ros2_control,
    "so101_through_sdk": so101_through_sdk,
}

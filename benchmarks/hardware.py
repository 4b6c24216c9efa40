"""The figures of the real-arm path, measured on software devices. They borrow the tests' rigs."""

import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from commands import ROOT, RUNS, robot_rl

from robot_rl.evaluation import tally
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

sys.path[1:1] = [str(ROOT / "tests" / "support"), str(ROOT / "tests" / "support" / "devices")]

TRIALS = 5
"""Of each hold, for each seed."""
HOLD_CASES = {
    "controller": ("controller", False),
    "camera_eye": ("camera_eye", False),
    "teleop": ("teleop", False),
    "actor_during_reset": ("actor", True),
    "actor": ("actor", False),  # last, since it leaves no stop that would hide the arm's
}


def export(seed: int) -> dict[str, Any]:
    """Export the `peg_insert` run, then compare and time both policies on every step of its demos."""
    folder = RUNS / f"peg_insert-{seed}"
    result = robot_rl("export", f"policy={folder}", f"out={folder}.onnx")
    run = RunFolder(ROOT / folder)
    trained, packed = load_policy(run.policy), load_policy(ROOT / f"{folder}.onnx")
    episodes = [stored.load() for stored in run.demos.episodes()]
    observations = [
        {name: array[step] for name, array in episode.observations.items()}
        for episode in episodes
        for step in range(episode.info.steps)
    ]
    error = max(np.abs(trained.act(each) - packed.act(each)).max() for each in observations)
    milliseconds = []
    for observation in observations:
        time.sleep(0.1)  # as on a robot, where caches have gone cold by the next step
        started = time.perf_counter()
        packed.act(observation)
        milliseconds.append(1000 * (time.perf_counter() - started))
    return {
        "command": result["command"],
        "bytes": result["bytes"],
        "observations": len(observations),
        "max_action_error": float(error),
        "step_ms": dict(
            zip(("median", "p99", "max"), np.percentile(milliseconds, [50, 99, 100]).round(3), strict=True)
        ),
    }


def random_commands(seed: int) -> dict[str, Any]:
    from random_commands import count_violations

    return count_violations(100_000, seed)


def worst(trials: list[dict[str, float]]) -> dict[str, Any]:
    return {
        "trials": len(trials),
        "worst_seconds": round(max(trial["seconds"] for trial in trials), 3),
        "worst_millimetres": round(1000 * max(trial["metres"] for trial in trials), 1),
        "lowest_speed": round(min(trial["speed"] for trial in trials), 3),
        "mean_speed": round(float(np.mean([trial["speed"] for trial in trials])), 3),
    }


def holds(how: signal.Signals, seed: int) -> dict[str, Any]:
    """One cell goes through a seed's trials, so each also shows that it worked again after the last.

    Killed nodes are replaced between trials. At the end the arm is killed too, which must latch a stop.
    """
    from hold_trials import HoldRig

    result: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder, HoldRig(Path(folder), seed) as rig:
        for case, (victim, during_reset) in HOLD_CASES.items():
            result[case] = worst([rig.trial(victim, how, during_reset) for _ in range(TRIALS)])
        if how == signal.SIGKILL:
            result["arm_kill_latched_a_stop"] = rig.kill_arm()
    return result


def _steadiest(path: Path) -> Path:
    """The snapshot around which the most training episodes succeeded alone. No trial has a say."""
    infos = [stored.info for stored in RunFolder(path).episodes.episodes()]

    def alone_nearby(snapshot: Path) -> int:
        seconds = int(snapshot.stem.removeprefix("policy-").removesuffix("s"))
        return sum(map(tally.succeeded_alone, sorted(infos, key=lambda info: abs(info.robot_seconds - seconds))[:10]))

    return max(RunFolder(path).snapshots(), key=alone_nearby)


def franka_reach(seed: int) -> dict[str, Any]:
    """Record, train, export and deploy through `robot=franka` on franky-sim, with the simulated operator's reports."""
    from fake_hid import Mouse
    from franka_sim import franka_sim
    from helpers import Command, unique_namespace
    from probe import probing
    from scripted_hand import attend

    folder, namespace = ROOT / RUNS / f"franka_reach-{seed}", unique_namespace()
    # Recording and training resume where they were cut off.
    shutil.rmtree(folder / "hid", ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    mouse, task = Mouse(folder / "hid"), load_config(["task=reach_pose"]).task

    def run(*arguments: str) -> dict[str, Any]:
        command = Command(folder, *arguments, program=[sys.executable, "-m", "robot_rl"], env=mouse.environment)
        try:
            with probing(namespace) as probe:
                demonstrate = arguments[0] == "record"
                attend(probe, mouse, task, demonstrate, lambda: command.process.poll() is not None, 1800)
            result = command.finish()
            if result.get("stopped_by") == "signal" or (arguments[0] == "deploy" and result["episodes"] < 100):
                sys.exit(f"robot-rl {arguments[0]} was stopped.")
            return {key: value for key, value in result.items() if str(folder) not in str(value)}
        finally:
            command.stop()

    with franka_sim() as (_, robot):
        cell = [*robot, "task=reach_pose", "camera=none", f"namespace={namespace}", f"seed={seed}"]
        return {
            "record": run("record", *cell, "out=demos"),
            "train": run(
                "train", *cell, "demos=demos", "run_dir=run", "stop.robot_minutes=3", "log.snapshot_seconds=30"
            ),
            "export": run("export", f"policy={(snapshot := _steadiest(folder / 'run'))}", "out=policy.onnx"),
            "snapshot": snapshot.name,
            "deploy": run(
                "deploy", *robot, "policy=policy.onnx", "episodes=100", "teleop=none", "robot.attended=false"
            ),
        }

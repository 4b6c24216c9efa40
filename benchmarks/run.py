"""Measures the figures in docs/results.md: `python benchmarks/run.py NAME [SEED ...]`.

Each measurement writes one small file to benchmarks/results/, and is skipped if that file exists.
Runs go to runs/benchmarks/. Keep the machine otherwise idle while they run: most of them measure times.
"""

import argparse
import json
import os
import platform
import shutil
import signal
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import arms
import bases
import classifier
import compute
import console
import encoders
import faults
import fleet
import hardware
import imports
import numpy as np
import pusht_clones
import rl100
import skills
import tasks
import warm_starts
import yardsticks
from commands import RESULTS, ROOT, RUNS, robot_rl

from robot_rl.acting.status import ActorStatus
from robot_rl.core.spec import ActionScale
from robot_rl.evaluation import tally
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.jobs.trials import run_trials
from robot_rl.runs.run_folder import RunFolder, provenance
from robot_rl.settings.loading import load_config

BUDGET = "stop.robot_minutes=3"


def train(name: str, seed: int, *overrides: str) -> dict[str, Any]:
    """Train from scratch: a resumed run would not give the memory and times of a whole one."""
    folder = RUNS / f"{name}-{seed}"
    shutil.rmtree(ROOT / folder, ignore_errors=True)
    result = robot_rl("train", *overrides, f"seed={seed}", f"run_dir={folder}")
    infos = [stored.info for stored in RunFolder(ROOT / folder).episodes.episodes()]
    needed = load_config().stop.streak
    ends = [end for end in range(1, len(infos) + 1) if tally.streak(infos[:end]) >= needed]
    result["streak_reached_minute"] = round(infos[ends[0] - 1].robot_seconds / 60, 2) if ends else None
    # Robot-seconds, steps, steps taken over and success, for each episode.
    result["curve"] = [[round(i.robot_seconds), i.steps, i.takeover_steps, int(i.success)] for i in infos]
    return result


def long_run(seed: int) -> dict[str, Any]:
    return train("long", seed, "transport=local", "stop.robot_minutes=10", "eval_episodes=1000", "agent.threads=1")


class FullSpeedExpert:
    """The scene's expert on ground truth, with no delay and no noise, and pushing up to the action's limit."""

    version = None
    _GAIN = 2.5  # of the way left, so that the last millimetres still overcome friction

    def __init__(self, robot: LockstepRobot, scale: ActionScale) -> None:
        self._twin, self._scale = robot.twin, np.repeat([scale.translation, scale.rotation], 3)

    def act(self, observation: object) -> np.ndarray:
        twin = self._twin
        push = self._GAIN * twin.scene.expert(twin.truth(), twin.arms[0].state.pose, 0).way / self._scale
        return twin.arms[0].state.pose.to_own_axes(push).clip(-1, 1).astype(np.float32)


def expert(seed: int) -> dict[str, Any]:
    config = load_config(["camera=none", "agent.nudge=0"]).in_lockstep("none")
    with closing(LockstepRobot(config, status := ActorStatus())) as robot:
        policy = FullSpeedExpert(robot, config.task.action_scale)
        return run_trials(build_actor(config, robot, status), [policy], 100, seed)[0]


BENCHMARKS: dict[str, Callable[[int], dict[str, Any]]] = {
    "peg_insert": lambda seed: train("peg_insert", seed, BUDGET),
    "peg_gently": lambda seed: train("peg_gently", seed, BUDGET, "task.force_limit=25"),
    "peg_until_reliable": partial(train, "peg_until_reliable"),
    "blank": lambda seed: train("blank", seed, BUDGET, "robot.blank_cameras=true", "transport=local"),
    "reach": lambda seed: train("reach", seed, "task=reach"),
    "deploy": lambda seed: robot_rl("deploy", f"policy={RUNS}/peg_insert-{seed}.onnx", "episodes=100"),
    **{
        f"open_loop_{task}": partial(tasks.open_loop, task)
        for task in ("peg_insert", "reach", "peg_pick", "peg_place", *tasks.TASKS, *tasks.YARDSTICKS)
    },
    **{f"task_{name}": partial(tasks.learn, name) for name in tasks.RUNS_BY_NAME},
    **{f"default_{name}": partial(yardsticks.measure, name) for name in yardsticks.ROWS},
    "pusht_clones": pusht_clones.compare,
    "task_relocate_whole_budget": partial(tasks.learn, "relocate", stages=tasks.CHECKS[-1:]),
    "relocate_hour": tasks.relocate_for_an_hour,
    "peg_on_classifier": classifier.peg_on_classifier,
    "export": hardware.export,
    "random_commands": hardware.random_commands,
    "hold_frozen": partial(hardware.holds, signal.SIGSTOP),
    "hold_killed": partial(hardware.holds, signal.SIGKILL),
    "franka_reach": hardware.franka_reach,
    "state_step": lambda seed: compute.state_step(),
    "pixel_step": lambda seed: compute.pixel_step(),
    "shortcuts": lambda seed: compute.shortcuts(),
    **{f"encoder_{name}": partial(encoders.compare, name) for name in encoders.ENCODERS},
    "console": console.measure,
    "faults": faults.campaign,
    "stop_sequences": faults.stop_sequences,
    "thaws": faults.thaws,
    "bad_link": faults.bad_link,
    "hour": faults.hour,
    "fleet": partial(fleet.learn, False),
    "fleet_fixed_updates": partial(fleet.learn, True),
    "fleet_hil_serl": partial(fleet.learn, False, agent="hil_serl"),
    "long": long_run,
    "expert": expert,
    "replay": lambda seed: compute.replay(),
    "import": imports.measure,
    **warm_starts.BENCHMARKS,
    **arms.BENCHMARKS,
    **bases.BENCHMARKS,
    **rl100.BENCHMARKS,
    **skills.BENCHMARKS,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=BENCHMARKS)
    parser.add_argument("seeds", type=int, nargs="*", default=[0])
    arguments = parser.parse_args()
    RESULTS.mkdir(exist_ok=True)
    for seed in arguments.seeds:
        path = RESULTS / f"{arguments.name}-{seed}.json"
        if not path.exists():
            machine = {"architecture": platform.machine(), "cores": len(os.sched_getaffinity(0))}
            result = {**provenance(), "machine": machine, **BENCHMARKS[arguments.name](seed)}
            machine["load_at_end"] = round(os.getloadavg()[0])
            path.write_text("{\n" + ",\n".join(f' "{key}": {json.dumps(result[key])}' for key in result) + "\n}\n")
        print(path.name, {key: value for key, value in json.loads(path.read_text()).items() if key != "curve"})


if __name__ == "__main__":
    main()

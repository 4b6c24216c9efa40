"""The default agent on every kind of task, beside the clone that it starts from.

Other people's simulators need `make outside`, and its Python. Their demonstrations go in runs/data/.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands import ROOT, RUNS, robot_rl

from robot_rl.data.weights import Weights
from robot_rl.runs.run_folder import RunFolder

DATA = Path("runs", "data")
_TRIALS = 100
_KEPT = ("successes", "episodes", "cycle_seconds", "peak_force", "collisions", "within_force_limit")


@dataclass(frozen=True)
class Row:
    task: str
    robot_minutes: float
    overrides: tuple[str, ...] = ()
    on_twin: bool = True
    earlier: tuple[int, ...] = ()
    """Robot-minutes at which it also scores what the run would have handed over."""


def _gymnasium(task: str, steps: int, rate_hz: int, *overrides: str) -> Row:
    return Row(task, round(steps / rate_hz / 60, 3), overrides, on_twin=False)


ROWS = {
    "lift": _gymnasium("robosuite_lift", 3_000, 10),
    "door": _gymnasium("robosuite_door", 6_000, 10),
    "stack": _gymnasium("robosuite_stack", 25_000, 10),
    "assembly": _gymnasium("metaworld_assembly_pixels", 12_000, 40),
    "peg_insert_side": _gymnasium("metaworld_peg_insert_side_pixels", 12_000, 40),
    "stick_pull": _gymnasium("metaworld_stick_pull_pixels", 25_000, 40),
    "gym_hil": _gymnasium("gym_hil_pick_pixels", 3_000, 10, f"demos={DATA / 'gym_hil'}"),
    "pusht": _gymnasium("pusht", 50_000, 10, f"demos={DATA / 'pusht.npz'}"),
    **{task: Row(task, 10, earlier=(3,)) for task in ("push", "buttons", "obstacle", "cable_route")},
    "so101_pick_place": Row("so101_pick_place", 15, ("robot=twin_so101",)),
    "lab_peg": Row("lab_peg", 3, ("robot=twin_rough",)),
    "lab_usb": Row("lab_usb", 30, ("demo_episodes=30",), earlier=(10,)),
    "usb_insert": Row("usb_insert", 30, ("demo_episodes=30",), earlier=(3, 10)),
    "pcb_insert": Row("pcb_insert", 3),
    "flip": Row("flip", 30, earlier=(3, 10)),
    "relocate": Row("relocate", 30, ("demo_episodes=30",), earlier=(3, 10)),
    "handover": Row("handover", 10, ("demo_episodes=30",), earlier=(3,)),
}


def measure(name: str, seed: int) -> dict[str, Any]:
    """Train for the row's budget, then score the clone, any earlier snapshots and the result. Training resumes."""
    row, folder = ROWS[name], RUNS / f"default_{name}-{seed}"
    options = ["transport=local", "eval_episodes=0", "agent.threads=1", f"seed={seed}", f"run_dir={folder}"]
    result = robot_rl("train", f"task={row.task}", *row.overrides, f"stop.robot_minutes={row.robot_minutes}", *options)
    run = RunFolder(ROOT / folder)
    infos = [stored.info for stored in run.episodes.episodes()]
    scores: dict[int, dict[str, Any]] = {}

    def score(policy: Path) -> dict[str, Any]:
        """Once for each set of weights: a run may hand over its clone for long."""
        updates = Weights.read(policy)[0].version
        if updates not in scores:
            scores[updates] = {"updates": updates, **_score(policy, row, seed)}
        return scores[updates]

    return {
        **result,
        "started_at": run.commits(),
        "clone": score(run.snapshots()[0]),
        "earlier": {minutes: score(run.snapshots(since=60 * minutes)[0]) for minutes in row.earlier},
        "eval": score(run.policy),
        "curve": [[round(info.robot_seconds), info.steps, info.takeover_steps, int(info.success)] for info in infos],
    }


def _score(policy: Path, row: Row, seed: int) -> dict[str, Any]:
    fresh_starts = ["task.reset.scene=true"] if row.on_twin else []
    result = robot_rl("eval", f"policy={policy}", f"seed={seed}", f"episodes={_TRIALS}", *fresh_starts)
    return {key: result[key] for key in _KEPT if key in result}

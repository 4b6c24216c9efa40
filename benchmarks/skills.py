"""The figures of served skills. Their policies are trained as they are needed, and kept in runs/benchmarks/."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import hardware
import numpy as np
from commands import ROOT, RUNS, resident_bytes, robot_rl

MOVED = ("task.scene=benchmarks/moved_peg.py:MovedPeg", "task.workspace.low=[0.41,-0.09,0.008]")
_NEVER_HALT = "serve.max_failures=1000000"
_TRIALS = 20


def exported(name: str, seed: int, minutes: float, *overrides: str) -> Path:
    """A policy that is trained in lockstep for so many robot-minutes."""
    run, file = RUNS / f"skill_{name}-{seed}", RUNS / f"skill_{name}-{seed}.onnx"
    if not (ROOT / file).exists():
        options = ["transport=local", "eval_episodes=0", "agent.threads=1", f"seed={seed}", f"run_dir={run}"]
        robot_rl("train", *overrides, f"stop.robot_minutes={minutes}", *options)
        robot_rl("export", f"policy={run}", f"out={file}")
    return ROOT / file


def peg(seed: int) -> Path:
    return exported("peg", seed, 3)


@contextmanager
def lockstep_cell(*arguments: str) -> Iterator[Any]:
    from skill_cell import SkillCell

    with tempfile.TemporaryDirectory() as out, SkillCell(*arguments, f"out={out}", _NEVER_HALT) as cell:
        yield cell


@contextmanager
def served(*arguments: str) -> Iterator[tuple[Any, Any]]:
    """`robot-rl serve`, and a client of it."""
    from helpers import Command, unique_namespace

    from robot_rl import SkillClient

    namespace = unique_namespace()
    with tempfile.TemporaryDirectory() as folder:
        command = Command(Path(folder), "serve", *arguments, f"namespace={namespace}", "console.port=0", _NEVER_HALT)
        try:
            with SkillClient(namespace) as client:
                yield command, client
        finally:
            command.stop()


def call_often(cell: Any, name: str, count: int) -> dict[str, int]:
    """How often each reason came."""
    reasons = Counter[str]()
    for _ in range(count):
        cell.reset(name)
        reasons[cell.run(name).reason] += 1
    return dict(reasons)


def monitor(robot: str, seed: int) -> dict[str, Any]:
    """A camera's fault strikes within the first second of a call, and a part's is there from the start."""
    from skill_cell import CAMERA_FAULTS, PART_FAULTS

    policy = peg(seed) if robot == "twin" else exported("rough_peg", seed, 3, f"robot={robot}")
    rng, result = np.random.default_rng(seed), {}
    with lockstep_cell(f"skills.peg={policy}") as cell:
        for fault in (*CAMERA_FAULTS, *PART_FAULTS):
            strikes = rng.integers(0, 10, _TRIALS) if fault in CAMERA_FAULTS else [0] * _TRIALS
            trials = [_fault_trial(cell, fault, step, rng) for step in strikes]
            delays = [seconds for reason, seconds in trials if reason in ("camera", "unfamiliar", "no_progress")]
            reasons = dict(Counter(reason for reason, _ in trials))
            result[fault] = {"within_1_s": sum(each <= 1.0 for each in delays), "slowest": max(delays, default=None)}
            result[fault]["reasons"] = reasons
    with tempfile.TemporaryDirectory() as out:
        report = robot_rl("accept", f"policy={policy}", "episodes=300", f"out={out}")
    return result | {"sound": {"successes": report["successes"], "episodes": report["episodes"], **report["monitor"]}}


def _fault_trial(cell: Any, fault: str, step: int, rng: np.random.Generator) -> tuple[str, float]:
    """The call's reason, and the seconds until it gave up. A blocked hole counts from when the peg is stopped by it."""
    clock, steps = cell.robot.clock, 0
    cell.reset("peg")
    if not step:
        cell.inflict(fault, rng)
    struck, gave_up = None if fault == "blocked_hole" or step else clock.steady(), None

    def on_step() -> None:
        nonlocal steps, struck, gave_up
        steps += 1
        if steps == step:
            cell.inflict(fault, rng)
        if struck is None and (steps == step or (fault == "blocked_hole" and cell.position[2] < 0.029)):
            struck = clock.steady()
        if gave_up is None and cell.server.status()["state"] == "backing_out":
            gave_up = clock.steady()

    reason = cell.run("peg", on_step).reason
    return (reason, round((gave_up or clock.steady()) - struck, 2)) if struck else (f"{reason}, before the fault", 0.0)


def latency(seed: int) -> dict[str, Any]:
    """From a call until the tool has moved 0.2 mm, and from a cancel until it stays within 2 mm of where it ends up."""
    from geometry_msgs.msg import PoseStamped
    from hold_trials import coming_to_rest
    from probe import probing

    from robot_rl.nodes.common import messages

    rng, path, starts, holds = np.random.default_rng(seed), [], [], []
    with served(f"skills.peg={peg(seed)}") as (command, client), probing(command.namespace.strip("/")) as probe:

        def note(message: Any) -> None:
            path.append((messages.stamp_of(message), messages.to_pose(message.pose).position))

        probe.create_subscription(PoseStamped, "current_pose", note, 1000)
        for _ in range(2 * _TRIALS):
            assert client.reset("peg").success
            probe.spin_for(rng.uniform(0.5, 0.6))  # anywhere between two frames
            called, before = time.time(), path[-1][1]
            client.start("peg")
            probe.spin_for(rng.uniform(0.4, 0.8))
            cancelled = time.time()
            client.cancel()
            probe.spin_for(1.0)
            assert client.poll().reason == "cancelled"
            starts.append(next(t for t, at in path if t > called and np.linalg.norm(at - before) > 2e-4) - called)
            holds.append(coming_to_rest(path, cancelled))
    seconds = {"median": round(float(np.median(starts)), 3), "worst": round(max(starts), 3)}
    return {"trials": len(starts), "until_motion": seconds, "cancel": hardware.worst(holds)}


def thousand_calls(seed: int) -> dict[str, Any]:
    """Through ROS, in real time. The memory is that of all the command's processes, in MB, after each 100 calls."""
    reasons, attempts, memory, failures = Counter[str](), 0, [], []
    with served(f"skills.peg={peg(seed)}", "serve.retries=1") as (command, client):
        for count in range(1, 1001):
            outcome = client.reset("peg")
            outcome = client.run("peg") if outcome.success else outcome
            reasons[outcome.reason] += 1
            while client.status()["state"] != "idle":
                time.sleep(0.01)
            attempts += client.status()["last"]["attempts"]
            if not outcome.success:
                failures.append(f"{count}: {outcome}")
            if count % 100 == 0:
                memory.append(round(resident_bytes(command.process.pid) / 1e6, 1))
    return {"reasons": dict(reasons), "attempts": attempts, "memory": memory, "failures": failures[:20]}


def thousand_calls_in_lockstep(seed: int) -> dict[str, Any]:
    """On simulated time, where no other work on the machine can stall a node."""
    with lockstep_cell(f"skills.peg={peg(seed)}", "serve.retries=1") as cell:
        return {"reasons": call_often(cell, "peg", 1000)}


def chain(seed: int) -> dict[str, Any]:
    pick = exported("pick", seed, 10, "task=peg_pick")
    place = exported("place", seed, 10, "task=peg_place", f"task.after={pick}")
    skills = [f"skills.pick={pick}", f"skills.place={place}", "skills.job=[pick,place]"]
    result = {}
    for retries in (0, 1):
        with lockstep_cell(*skills, f"serve.retries={retries}") as cell:
            result[f"retries_{retries}"] = call_often(cell, "job", 100)
    return result


def win_back(seed: int) -> dict[str, Any]:
    """Serve a moved fixture with the operator's help, train on what was kept, and let the trial decide."""
    from skill_cell import SkillCell

    old, out = peg(seed), ROOT / RUNS / f"skill_served-{seed}"
    with lockstep_cell(f"skills.peg={old}", *MOVED) as cell:
        result: dict[str, Any] = {"before": call_often(cell, "peg", 100)}
    serving = [f"skills.peg={old}", *MOVED, f"out={out}", _NEVER_HALT]
    with SkillCell(*serving, "serve.wait_for_help=5", operator=True) as cell:
        result["helped"] = call_often(cell, "peg", 20)
        result["helped_minutes"] = round(cell.robot.clock.steady() / 60, 1)
    run = RUNS / f"skill_peg-{seed}"
    new = exported("moved_peg", seed, 3, f"init={run}", f"data={run}", f"data={out / 'peg'}", *MOVED)
    robot_rl("update", f"path={out / 'peg'}", f"policy={new}")
    with SkillCell(*serving) as cell:
        trial = Counter[str]()
        while "candidate" in cell.server.status()["skills"]["peg"]:
            trial.update(call_often(cell, "peg", 1))
        promoted = cell.server.status()["skills"]["peg"]["policy"] != str(old)
        return result | {"trial": dict(trial), "promoted": promoted, "after": call_often(cell, "peg", 100)}


BENCHMARKS: dict[str, Callable[[int], dict[str, Any]]] = {
    "skill_monitor": partial(monitor, "twin"),
    "skill_monitor_rough": partial(monitor, "twin_rough"),
    "skill_latency": latency,
    "skill_calls": thousand_calls,
    "skill_calls_in_lockstep": thousand_calls_in_lockstep,
    "skill_chain": chain,
    "skill_win_back": win_back,
}

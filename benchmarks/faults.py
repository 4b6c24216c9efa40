"""Training under faults: kills and freezes, a bad link between two machines, and an hour without a break."""

import shutil
import signal
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from commands import ROOT, RUNS, resident_bytes, robot_rl

from robot_rl.data.episodes import EpisodeStore
from robot_rl.evaluation.timing import command_timing
from robot_rl.runs.run_folder import RunFolder

sys.path.insert(1, str(ROOT / "tests" / "support"))

FAULTS_A_SEED, SEQUENCES = 50, 10_000
LOSS, DELAY, PARTITION_SECONDS, LINK_MINUTES = 0.05, 0.05, 60, 3
HOUR = ["train", "stop.robot_minutes=60", "agent.replay_capacity=2500", "agent.updates_per_step=0.5", "eval_episodes=0"]
"""Replay is full within minutes, so whatever grows after that is outside it."""
WARM_MINUTES = 5
LISTENERS, THAW_ROUNDS, FROZEN_SECONDS = 10, 10, (0.5, 3.6)
"""100 thaws for each seed. With a lease of 3 s, the longest freezes left a listener deaf now and then."""


def campaign(seed: int) -> dict[str, Any]:
    from campaign import Campaign, shuffled_faults

    with Campaign(_fresh(f"faults-{seed}"), seed) as run:
        for victim, how in shuffled_faults(FAULTS_A_SEED, seed):
            run.strike(victim, how)
        result: dict[str, Any] = run.finish()
    return result


def stop_sequences(seed: int) -> dict[str, Any]:
    """10,000 random orders of stops, resumes, confirmations, silences, stalls and restarts, on simulated time."""
    from stop_sequences import count_violations

    counts: dict[str, Any] = count_violations(SEQUENCES, _fresh(f"stop_sequences-{seed}"), seed * SEQUENCES)
    return counts


def thaws(seed: int) -> dict[str, Any]:
    """A seed ends at its first deaf listener, which would be counted again in every later round."""
    from thaws import ThawRig

    result = {"thaws": 0, "deaf": 0}
    with ThawRig(LISTENERS) as rig:
        for seconds in np.random.default_rng(seed).uniform(*FROZEN_SECONDS, (THAW_ROUNDS, LISTENERS)):
            result = {"thaws": result["thaws"] + LISTENERS, "deaf": rig.thaw(seconds)}
            if result["deaf"]:
                break
    return result


def bad_link(seed: int) -> dict[str, Any]:
    """`reach`, with the cell and the learner in two network namespaces. It takes root."""
    from helpers import wait_for
    from machines import Machine, Wire

    folder = _fresh(f"bad_link-{seed}")
    (folder / "lab.key").write_bytes(b"k" * 32)
    shared = ["task=reach", "robot=twin", f"seed={seed}", f"fleet.key_file={folder}/lab.key", "run_dir=run"]
    with ExitStack() as stack:
        robot, gpu = (stack.enter_context(closing(Machine(folder / name))) for name in ("robot", "gpu"))
        wire = stack.enter_context(closing(Wire(robot, gpu, LOSS, DELAY)))
        run, copies = RunFolder(robot.folder / "run"), EpisodeStore(gpu.folder / "run" / "learner" / "episodes")
        learner = gpu.start("learn", *shared, f"fleet.peers=[{wire.ADDRESSES[0]}]")
        budget = [f"stop.robot_minutes={LINK_MINUTES}", "eval_episodes=0"]
        cell = robot.start("train", *shared, f"fleet.peers=[{wire.ADDRESSES[1]}]", *budget)
        wait_for(lambda: len(run.episodes.paths()) > 4, 600)
        wire.cut = True
        time.sleep(PARTITION_SECONDS)
        wire.cut, mended, backlog = False, time.monotonic(), _ids(run.episodes) - _ids(copies)
        wait_for(lambda: backlog <= _ids(copies), 300)
        caught_up, before, joined = time.monotonic(), list(wire.bytes_sent), time.time()
        summary = cell.finish(seconds=600)
        seconds = time.monotonic() - caught_up
        rates = [round((now - first) / seconds / 1000) for first, now in zip(before, wire.bytes_sent, strict=True)]
        learner.process.send_signal(signal.SIGINT)
        updates = learner.finish()["updates"]
    episodes = [stored.load() for stored in run.episodes.episodes()]
    return {
        **{key: summary[key] for key in ("robot_minutes", "human_minutes", "episodes", "unsent")},
        "updates": updates,
        "missing": len((_ids(run.demos) | _ids(run.episodes)) - _ids(copies)),
        "doubled": len(copies.paths()) - len(_ids(copies)),
        "backlog": len(backlog),
        "seconds_to_catch_up": round(caught_up - mended, 1),
        "kilobytes_per_second": dict(zip(("to_learner", "to_cell"), rates, strict=True)),
        "policies_after_partition": len({each.info.policy_version for each in episodes if each.timestamps[0] > joined}),
        "interrupted_episodes": sum(each.info.ending == "interrupted" for each in episodes),
        "timing": command_timing(episodes),
        "eval": {
            key: value
            for key, value in robot_rl("eval", f"policy={run.path}").items()
            if key in ("successes", "episodes", "cycle_seconds")
        },
    }


def hour(seed: int) -> dict[str, Any]:
    """Each process's resident memory, once a minute, while `peg_insert` trains through ROS."""
    from helpers import Command, wait_for

    folder = _fresh(f"hour-{seed}")
    command, run = Command(folder, *HOUR, f"seed={seed}", "run_dir=run"), RunFolder(folder / "run")
    try:
        wait_for(run.episodes.paths, 900)
        megabytes: dict[str, list[int]] = {name: [] for name in ("all", *command.nodes)}
        due = time.monotonic()
        while command.process.poll() is None and run.attempts()[-1].robot_seconds < 3590:
            for name, sizes in megabytes.items():
                pid = command.process.pid if name == "all" else command.pid_of(name)
                sizes.append(round(resident_bytes(pid) / 1e6))
            due += 60
            time.sleep(max(0.0, due - time.monotonic()))
        summary = command.finish(seconds=600)
    finally:
        command.stop()
    return {
        "command": " ".join(["robot-rl", *HOUR]),
        **{key: summary[key] for key in ("robot_minutes", "episodes", "updates")},
        "restarts": command.log.count("It restarts"),
        "growth_percent": {
            name: round(100 * (max(sizes[WARM_MINUTES:]) / sizes[WARM_MINUTES] - 1), 1)
            for name, sizes in megabytes.items()
        },
        "curve": megabytes,
    }


def _fresh(name: str) -> Path:
    folder = ROOT / RUNS / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _ids(store: EpisodeStore) -> set[str]:
    return {stored.id for stored in store.episodes()}

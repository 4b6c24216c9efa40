"""What a learner step and replay cost, beside the peers'. Everything runs on one thread.

The peers are run by their own interpreters, named in SB3_PYTHON and LEROBOT_PYTHON: see peer_steps.py.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import peer_steps
from commands import ROOT

from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.spec import CameraSpec, GymSpec, Spec
from robot_rl.data.replay.buffer import Replay
from robot_rl.data.replay.frames import HostFrames
from robot_rl.settings.loading import load_config

ROUNDS = 5
STEPS = 50
# The peers' step: their batch and widths, and one update of everything.
LIKE_PEERS = ["agent=hil_serl", "agent.batch_size=256", "agent.network.hidden=256", "agent.actor_every=1"]
ON_BACKBONE = ["agent.network.backbone=resnet18", "agent.network.features=256"]


def peers_spec(cameras: bool) -> Spec:
    view = CameraSpec(height=peer_steps.IMAGE_SIZE, width=peer_steps.IMAGE_SIZE)
    sizes = GymSpec(id="random", state_size=peer_steps.STATE, action_size=peer_steps.ACTIONS)
    return Spec(rate_hz=10, arms={}, cameras=dict.fromkeys(peer_steps.CAMERAS * cameras, view), outside=sizes)


def random_episode(spec: Spec, index: int) -> Episode:
    """Every other one is a demo."""
    rng, purpose = np.random.default_rng(index), "training" if index % 2 else "demo"
    images = {name: rng.integers(0, 256, (STEPS + 1, *view.shape), np.uint8) for name, view in spec.cameras.items()}
    labels = {"task": "random", "index": index, "start_seed": index, "start_pose": [], "ending": "success"}
    return Episode(
        EpisodeInfo(spec=spec, purpose=purpose, steps=STEPS, **labels),
        {"state": rng.uniform(-0.1, 0.1, (STEPS + 1, spec.state_size)).astype(np.float32), **images},
        rng.uniform(-1, 1, (STEPS, spec.action_size)).astype(np.float32),
        np.eye(STEPS, dtype=np.float32)[-1],
        np.zeros(STEPS, bool),
        np.arange(STEPS + 1.0),
    )


def time_learner(spec: Spec, overrides: list[str], steps: int) -> dict[str, float]:
    """`step_ms` includes sampling. `frame_ms` is what one step of an episode costs to take in, encoding included."""
    from torch.utils.flop_counter import FlopCounterMode

    from robot_rl.learning.learner import Learner

    fixed = ["agent.threads=1", "agent.pretrain_updates=0", "agent.replay_capacity=1000"]
    settings = load_config([*overrides, *fixed, "agent.checkpoint_updates=1000000"]).agent
    with tempfile.TemporaryDirectory() as folder:
        learner, episodes = (
            Learner(spec, settings, 0, Path(folder)),
            [random_episode(spec, index) for index in range(4)],
        )
        started = time.perf_counter()
        for index, episode in enumerate(episodes):
            learner.replay.add(str(index), episode)
        frame_ms = 1000 * (time.perf_counter() - started) / (4 * STEPS)

        def cycle() -> None:
            for _ in range(settings.actor_every):
                learner.update()

        step_ms = statistics.median(peer_steps.milliseconds(cycle, min(steps, 10), steps)) / settings.actor_every
        result = {"step_ms": round(step_ms, 2), "frame_ms": round(frame_ms, 2)}
        if not settings.compile:
            with FlopCounterMode(display=False) as counter:
                cycle()
            result["gflops"] = round(counter.get_total_flops() / settings.actor_every / step_ms / 1e6, 1)
        return result


def time_peer(mode: str, *options: str) -> dict[str, Any]:
    variable = f"{mode.partition('_')[0].upper()}_PYTHON"
    if variable not in os.environ:
        sys.exit(f"Set {variable} to a Python that has this peer installed.")
    command = [os.environ[variable], str(ROOT / "benchmarks" / "peer_steps.py"), mode, *options]
    return json.loads(subprocess.check_output(command, timeout=900).splitlines()[-1])


def state_step() -> dict[str, Any]:
    """The three take turns, because a shared machine's speed drifts."""
    rounds = [
        (
            time_learner(peers_spec(False), LIKE_PEERS, 100),
            *(time_peer(mode, "--steps=100") for mode in ("sb3_state", "lerobot_state")),
        )
        for _ in range(ROUNDS)
    ]
    ours, sb3, lerobot = zip(*rounds, strict=True)
    return {
        "ours": ours,
        "matrix_gflops": round(peer_steps.matrix_gflops(), 1),
        **{
            name: {"step_ms": [each["median_ms"] for each in peer], "versions": peer[0]["versions"]}
            for name, peer in (("sb3", sb3), ("lerobot", lerobot))
        },
    }


def pixel_step() -> dict[str, Any]:
    peer = time_peer("lerobot_pixels", "--stages=2", "--steps=2")
    return {
        "ours": time_learner(peers_spec(True), [*LIKE_PEERS, *ON_BACKBONE], 30),
        "default": time_learner(peers_spec(True), [*LIKE_PEERS[1:], *ON_BACKBONE, "agent.critic_warmup=0"], 30),
        "matrix_gflops": round(peer_steps.matrix_gflops(), 1),
        "lerobot": {"step_ms": peer["median_ms"], "versions": peer["versions"], "settings": peer["settings"]},
    }


def shortcuts() -> dict[str, Any]:
    """The default agent's update on the twin's two views, and the peers' step on state, with each option."""
    options = {"tuned": [], "plain": ["agent.tuned=false"], "compile": ["agent.compile=true"]}
    cases = {"default": (load_config().spec, []), "state": (peers_spec(False), LIKE_PEERS)}
    return {
        case: {name: time_learner(spec, [*base, *extra], 60) for name, extra in options.items()}
        | {"bf16": time_learner(spec, [*base, "agent.precision=bf16"], 3)}
        for case, (spec, base) in cases.items()
    }


def replay() -> dict[str, Any]:
    """Memory for each step against its raw frames, and the time to draw a batch as replay fills."""
    config, rng = load_config(), np.random.default_rng(0)
    spec, episodes = config.spec, [random_episode(config.spec, index) for index in range(2)]
    tracemalloc.start()
    store, numbers, sample_ms = Replay(spec, HostFrames(spec, 102_000, 2), 0.97, 3), itertools.count(), {}
    for size in (10_000, 100_000):
        while store.demo_steps + store.online_steps < size:
            for number in itertools.islice(numbers, 20):
                store.add(str(number), episodes[number % 2])
        taken = tracemalloc.get_traced_memory()[0]
        times = peer_steps.milliseconds(lambda: store.sample(config.agent.batch_size, 0.5, rng), 20, 500)
        sample_ms[size] = round(statistics.median(times), 3)
    tracemalloc.stop()
    raw = 100_000 * sum(np.prod(view.shape) for view in spec.cameras.values())
    return {"bytes_over_raw_frames": round(float(taken / raw), 3), "sample_ms": sample_ms}

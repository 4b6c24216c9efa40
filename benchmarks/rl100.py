"""The RL-100 pipeline on `peg_insert`: its score, its student's speed, and how well its gate judged."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

from commands import ROOT, RUNS, robot_rl
from tasks import LOCKSTEP, score

from robot_rl.core.seeds import start_seed
from robot_rl.data.weights import Weights
from robot_rl.jobs.runner import lockstep_actor
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

TRIALS, GATE_TRIALS, TIMED_STEPS = 250, 50, 100
POLICIES = Path("learner", "policies")
SAMPLER = POLICIES / "sampler.safetensors"


def pipeline(name: str, overrides: list[str], seed: int) -> dict[str, Any]:
    folder = RUNS / f"{name}-{seed}"
    result = robot_rl("train", "agent=rl100", *overrides, *LOCKSTEP, f"seed={seed}", f"run_dir={folder}")
    return result | {"one_step": score(folder, seed, TRIALS), "sampler": score(folder / SAMPLER, seed, TRIALS)}


def speed(seed: int) -> dict[str, Any]:
    """A whole step of each policy at 10 Hz, and its denoising alone. Run `rl100` first, and keep the machine idle."""
    import torch

    torch.set_num_threads(1)
    run = RunFolder(ROOT / RUNS / f"rl100-{seed}")
    paths = {"sampler_torch": run.path / SAMPLER, "one_step_torch": run.policy}
    for name, path in list(paths.items()):
        paths[name.replace("torch", "onnx")] = out = run.path.with_suffix(f".{name}.onnx")
        robot_rl("export", f"policy={path}", f"out={out}")
    policies, episode = {name: load_policy(path) for name, path in paths.items()}, run.demos.episodes()[0].load()
    observation = {name: array[0] for name, array in episode.observations.items()}
    whole = {name: partial(policy.act, observation) for name, policy in policies.items()}
    networks = {name: policies[f"{name}_torch"].network for name in ("sampler", "one_step")}
    heads = {name: partial(each.actor.mode, torch.randn(1, each.encoder.size)) for name, each in networks.items()}
    with torch.inference_mode():
        # The pause lets caches go cold, as on a robot. The denoising follows the encoder at once.
        return {"step_ms": _median_milliseconds(whole, pause=0.1), "denoising_ms": _median_milliseconds(heads, pause=0)}


def _median_milliseconds(calls: dict[str, Callable[[], object]], pause: float) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(TIMED_STEPS):
        for name, call in calls.items():
            time.sleep(pause)
            started = time.perf_counter()
            call()
            times[name].append(1000 * (time.perf_counter() - started))
    return {name: round(median(each), 3) for name, each in times.items()}


def gate(seed: int) -> dict[str, Any]:
    """Roll out each policy that came before the gate, and the one that it was judged against, from the same starts.

    The better one is that with the higher mean discounted return, which is what the gate estimates.
    """
    verdicts, incumbent = [], 0.0
    for path in sorted((ROOT / RUNS / f"rl100-{seed}").glob(f"{POLICIES}/gate-*")):
        context, returns = Weights.read(path)[1], _returns(path, seed)
        row = {"update": int(path.stem.removeprefix("gate-")), **context, "return": round(fmean(returns), 4)}
        row |= {"score": round(context["score"], 4), "successes": sum(map(bool, returns))}
        if "accepted" in context:
            row["better"] = fmean(returns) > incumbent
        if context.get("accepted", True):
            incumbent = fmean(returns)
        verdicts.append(row)
    judged = [row for row in verdicts if "accepted" in row]
    return {"judged": len(judged), "agreed": sum(row["accepted"] == row["better"] for row in judged), "rows": verdicts}


def _returns(path: Path, seed: int) -> list[float]:
    config, policy = load_config(["agent=rl100"]).in_lockstep("none"), load_policy(path)
    with lockstep_actor(config) as actor:
        # After the pipeline's 250, which are run once.
        starts = [start_seed("trial", seed, TRIALS + index) for index in range(GATE_TRIALS)]
        episodes = [actor.run_episode(policy, "trial", 0, start) for start in starts]
    return [each.info.success * config.agent.discount**each.info.steps if each else 0.0 for each in episodes]


BENCHMARKS = {
    "rl100": partial(pipeline, "rl100", []),
    "rl100_chunks": partial(pipeline, "rl100_chunks", ["agent.network.chunk=4"]),
    "rl100_speed": speed,
    "rl100_gate": gate,
}

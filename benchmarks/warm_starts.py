"""Starting from old data, from a policy or from the twin. All of it is `peg_insert` in lockstep."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from commands import ROOT, RUNS, robot_rl
from tasks import LOCKSTEP, score

from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.weights import Weights
from robot_rl.evaluation import tally
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

MISMATCHED = "robot=twin_mismatched"
AIM = 95
SHARED_SEED = 0
"""Of the pre-training, and of the mixed data, that the other benchmarks start from."""
RANDOMISED = ["agent=pretrain", "robot=twin_random"]
PRETRAININGS = {
    "plain": (8, ["agent=pretrain"]),
    "random": (20, RANDOMISED),
    "no_privileged": (20, [*RANDOMISED, "agent.network.privileged=false"]),
    "no_curriculum": (20, [*RANDOMISED, "agent.curriculum=false"]),
}
OFFLINE = {
    "iql": ["agent=iql"],
    "cal_ql": ["agent=cal_ql"],
    "cloning": ["agent=iql", "agent.offline.sharpness=0", "agent.return_temperature=0"],
    "weighted_cloning": ["agent=iql", "agent.offline.sharpness=0"],
    "bc": ["agent=bc"],
}


def train(folder: Path, seed: int, minutes: float, *overrides: str) -> dict[str, Any]:
    budget = [f"stop.robot_minutes={minutes}", f"seed={seed}", f"run_dir={folder}"]
    return robot_rl("train", *overrides, *LOCKSTEP, *budget)


def successes(policy: Path, seed: int, *overrides: str) -> int:
    return robot_rl("eval", f"policy={policy}", f"seed={seed}", *overrides)["successes"]


def climb(name: str, seed: int, stops: Sequence[float], *overrides: str) -> dict[str, Any]:
    """Score the policy on the test starts at each of these robot-minutes, until it has 95 successes."""
    folder, scores = RUNS / f"{name}-{seed}", {}
    for minutes in stops:
        result = train(folder, seed, minutes, *overrides)
        scores[minutes] = score(folder, seed, 100)["successes"]
        if scores[minutes] >= AIM:
            break
    demo_seconds = max((stored.info.robot_seconds for stored in RunFolder(ROOT / folder).demos.episodes()), default=0)
    return {**result, "demo_minutes": round(demo_seconds / 60, 2), "successes_by_minute": scores}


def pretrain(name: str, seed: int) -> dict[str, Any]:
    folder, (minutes, overrides) = RUNS / f"pretrain_{name}-{seed}", PRETRAININGS[name]
    result = train(folder, seed, minutes, *overrides)
    return result | {"on_twin": successes(folder, seed), "on_mismatched": successes(folder, seed, MISMATCHED)}


def warm(name: str, source: str, stops: Sequence[float], overrides: Sequence[str], seed: int) -> dict[str, Any]:
    """Run `pretrain_<source>` first."""
    return climb(name, seed, stops, f"init={RUNS}/pretrain_{source}-{SHARED_SEED}", MISMATCHED, *overrides)


def warm_through_ros(seed: int) -> dict[str, Any]:
    """`warm_plain` in real time. Keep the machine idle."""
    folder, source = RUNS / f"warm_ros-{seed}", f"init={RUNS}/pretrain_plain-{SHARED_SEED}"
    return robot_rl("train", source, MISMATCHED, "stop.robot_minutes=1", f"seed={seed}", f"run_dir={folder}")


def mixed_data(seed: int) -> dict[str, Any]:
    """All that a short, unfinished run of HIL-SERL leaves behind."""
    folder = RUNS / f"mixed_data-{seed}"
    result, stored = train(folder, seed, 4, "agent=hil_serl"), RunFolder(ROOT / folder).episodes.episodes()
    alone, succeeded = (
        sum(test(each.info) for each in stored) for test in (tally.succeeded_alone, lambda i: i.success)
    )
    return result | {"alone": alone, "helped": succeeded - alone, "failed": len(stored) - succeeded}


def offline(name: str, seed: int, with_demos: bool = True) -> dict[str, Any]:
    """Run `mixed_data` first."""
    folder = RUNS / f"{'offline' if with_demos else 'no_demos'}_{name}-{seed}"
    data = f"data={RUNS}/mixed_data-{SHARED_SEED}{'' if with_demos else '/episodes'}"
    keys = ["eval_episodes=0", "agent.threads=1", f"seed={seed}", f"run_dir={folder}"]
    return robot_rl("offline", data, *OFFLINE[name], *keys) | {"eval": score(folder, seed, 100)}


def go_online(name: str, seed: int, with_data: bool = True) -> dict[str, Any]:
    """Every snapshot of two robot-minutes. Run `offline_<name>` first."""
    folder = RUNS / f"{'online' if with_data else 'online_without_data'}_{name}-{seed}"
    source = [f"init={RUNS}/offline_{name}-{seed}", *([] if with_data else ["data=null"])]
    result = train(folder, seed, 2, *source, "log.snapshot_seconds=15")
    run = RunFolder(ROOT / folder)
    paths = [*run.snapshots(), run.policy]
    policies = {round(Weights.read(path)[1]["robot_seconds"]): path for path in paths}
    return result | {"successes_by_second": {second: successes(path, seed) for second, path in policies.items()}}


def fit(name: str, overrides: Sequence[str], seed: int) -> dict[str, Any]:
    """From nine demonstrations. The true values are read only afterwards, to judge the fit."""
    folder, robot = RUNS / f"{name}-{seed}", load_config([MISMATCHED]).robot
    robot_rl("record", MISMATCHED, *overrides, "transport=local", "episodes=9", f"seed={seed}", f"out={folder}")
    (ROOT / folder).with_suffix(".yaml").unlink(missing_ok=True)
    result = robot_rl("fit", f"path={folder}", f"out={folder}.yaml")
    del result["out"]
    true = robot.mismatch.model_dump() | {"delay": robot.sensor_delay + robot.action_delay}
    errors = {key: round(100 * (value / true[key] - 1), 1) for key, value in result["fitted"].items()}
    seconds = max(stored.info.robot_seconds for stored in EpisodeStore(ROOT / folder).episodes())
    return result | {"robot_minutes": round(seconds / 60, 2), "error_percent": errors}


BENCHMARKS = {
    "mismatched_scratch": lambda seed: climb("mismatched_scratch", seed, (1, 2, 3, 5), MISMATCHED),
    **{f"pretrain_{name}": partial(pretrain, name) for name in PRETRAININGS},
    "warm_plain": partial(warm, "warm_plain", "plain", (1, 2, 3), []),
    "warm_without_data": partial(warm, "warm_without_data", "plain", (1, 2, 3), ["data=null"]),
    "warm_h2o": partial(warm, "warm_h2o", "plain", (1, 2, 3), ["agent=h2o"]),
    "warm_random": partial(warm, "warm_random", "random", (1, 2, 3), []),
    "warm_ros": warm_through_ros,
    "mixed_data": mixed_data,
    **{f"offline_{name}": partial(offline, name) for name in OFFLINE},
    **{f"no_demos_{name}": partial(offline, name, with_demos=False) for name in ("iql", "cloning")},
    **{f"online_{name}": partial(go_online, name) for name in ("iql", "cal_ql")},
    "online_without_data_iql": partial(go_online, "iql", with_data=False),
    "fit": partial(fit, "fit", []),
    "fit_noisy": partial(fit, "fit_noisy", ["robot.noise=1"]),
}

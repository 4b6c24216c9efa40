"""`robot-rl accept`: run a skill's trials, and write its acceptance report."""

import hashlib
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from robot_rl.cli.arguments import required
from robot_rl.cli.trials import run_policies
from robot_rl.core.errors import ConfigError
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs.acceptance import write_report
from robot_rl.runs.policies import find_policy
from robot_rl.runs.skills import find_monitor
from robot_rl.settings.loading import split_paths


def run(arguments: Sequence[str]) -> dict[str, Any]:
    paths = split_paths(arguments, ["policy", "out"])[0]
    found = find_policy(required(paths, "policy", "a run folder or a policy file"))
    out = required(paths, "out", "the report's folder")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ConfigError(f"out={out} is not empty, and a report is of one set of trials. Choose another.")
    if found.spec.outside:
        raise ConfigError(f"{found.path} is for a Gymnasium environment, and no skill. robot-rl eval scores it.")
    import_module("robot_rl.data.exporting.mp4")  # a missing extra must show before the trials, and not after
    monitor, trials = find_monitor(found), EpisodeStore(out / "trials")
    score = run_policies("accept", [*arguments, f"out={trials.folder}"], episodes=100)
    about = {"sha256": hashlib.sha256(found.path.read_bytes()).hexdigest(), "shortfall": score.get("error")}
    facts = {key: value for key, value in score.items() if key not in ("out", "error")}
    return score | write_report(out, trials, facts | about, monitor) | {"out": str(out)}

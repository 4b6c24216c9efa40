"""`robot-rl fit`: make the twin's arm move as the one in some recorded episodes did."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, refuse_unused, required
from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.data import container
from robot_rl.jobs.twin_fit import MIN_STEPS, Fit, Replayer, Stretch, free_stretch
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import find_episodes
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config, split_paths, validate
from robot_rl.settings.yaml_files import dump
from robot_rl.twin.settings import ARM_KEYS, SWITCHES, Mismatch

_MIN_EPISODES, _DEFAULT_EPISODES = 3, 12
_HELD_OUT_EVERY = 3
_NEEDED = ("task", "rate", "action_scale", "gains", "start_pose", "twist", "wrench")
_FITTED = {"stiffness", "damping", "joint_friction", "payload"}
_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    started = time.monotonic()
    paths, overrides = split_paths(arguments, ["path", "out"])
    refuse_unused("fit", overrides, [*TRAINING_KEYS, "camera", "teleop", "reward", "transport"])
    path = required(paths, "path", "a run, or a folder of episodes")
    out = required(paths, "out", "the robot's file, such as my_twin.yaml")
    if out.suffix not in (".yaml", ".yml") or out.exists():
        raise ConfigError(f"out={out} must end in .yaml, and must not exist yet.")
    config = load_config(overrides, base=_recorded_with(path))
    if config.robot.kind != "twin" or config.task.gym:
        raise ConfigError("robot-rl fit moves no arm. Its robot= and task= name the twin that is to be fitted.")
    stretches, seconds = _find_stretches(path, config)
    held_out = stretches[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]
    del stretches[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]

    replayer = Replayer(config, signals.check_quit)
    fit = replayer.fit(stretches)
    gaps = {"gap_before": replayer.gap(held_out, Fit(Mismatch(), 0.0)), "gap_after": replayer.gap(held_out, fit)}
    fitted = {key: round(value, 3) for key, value in fit.mismatch.model_dump(include=_FITTED).items()}
    robot = config.robot
    keys = {"kind": "twin", "arm": robot.arm} | robot.model_dump(include=set(ARM_KEYS), exclude_defaults=True)
    keys |= {key: getattr(robot, key) for key in SWITCHES if getattr(robot, key)}
    keys |= {"sensor_delay": 0.0, "action_delay": fit.delay}
    container.write_atomically(
        out, dump(keys | {"mismatch": robot.mismatch.model_dump(exclude_defaults=True) | fitted})
    )
    _log.info("A step of the twin was %g mm off, and is now %g mm off.", *(gap["step_mm"] for gap in gaps.values()))
    return {
        "out": str(out),
        "episodes": len(stretches) + len(held_out),
        "episode_minutes": round(seconds / 60, 2),
        "fitted": fitted | {"delay": fit.delay},
        **gaps,
        "wall_seconds": round(time.monotonic() - started, 1),
    }


def _recorded_with(path: Path) -> dict[str, Any] | None:
    """A run's task and limits, on the default twin: the run's own robot is the one to be found out."""
    if not (stored := RunFolder(path).stored_config()):
        return None
    return load_config().model_dump(mode="json") | validate(stored).model_dump(mode="json", include={"task", "safety"})


def _find_stretches(path: Path, config: Config) -> tuple[list[Stretch], float]:
    """The first that are long enough, and the seconds of the episodes that were read for them."""
    stretches: list[Stretch] = []
    seconds, spec = 0.0, config.spec
    for stored in find_episodes(path):
        if lacking := [name for name in _NEEDED if stored.info.lacks(name)]:  # type: ignore[arg-type]
            raise DataError(f"{stored.path} was imported without its {lacking[0]}, which a fit needs.")
        spec.require_same(stored.info.spec.model_copy(update={"cameras": spec.cameras}), str(stored.path))
        if stored.info.task != config.task.name:
            raise DataError(f"{stored.path} is of task={stored.info.task}, not task={config.task.name}.")
        episode = stored.load()
        seconds += episode.seconds
        stretches += filter(None, [free_stretch(episode)])
        if len(stretches) == (config.episodes or _DEFAULT_EPISODES):
            break
    if len(stretches) < _MIN_EPISODES:
        raise DataError(
            f"A fit needs {_MIN_EPISODES} episodes that begin with more than {MIN_STEPS} steps in free space, "
            f"and has {len(stretches)} from {path}."
        )
    return stretches, seconds

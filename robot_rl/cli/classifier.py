"""`robot-rl classifier`: collect frames, train a success classifier, and measure it on held-out episodes."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, check_out_folder, refuse_unused, required, with_attendant
from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.core.spec import CameraSpec
from robot_rl.data import container
from robot_rl.data.classifier import KIND
from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.success_labels import Labelled, label_episodes
from robot_rl.evaluation.mistakes import draw_mistakes
from robot_rl.jobs.classifier_fit import UPDATES, fit_classifier
from robot_rl.jobs.collecting import for_collecting
from robot_rl.jobs.rewards import check_reward
from robot_rl.jobs.runner import run_job
from robot_rl.processes.job import Job
from robot_rl.runs.sources import find_episodes, find_false_successes, require_path
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config, split_path_pairs

_EPISODES, _MAX_UPDATES, _MAX_PATHS = 80, 1_000_000, 8
_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    updates, backward, others = _own_keys(arguments)
    pairs, overrides = split_path_pairs(others, ["out", "path"])
    refuse_unused("classifier", overrides, TRAINING_KEYS)
    out, paths = required(dict(pairs), "out", "the file to write"), [path for key, path in pairs if key == "path"]
    if len(paths) > _MAX_PATHS:
        raise ConfigError(f"robot-rl classifier takes at most {_MAX_PATHS} path=, not {len(paths)}.")
    _check_out(out)
    for path in paths:
        require_path(path)
    config = with_attendant(load_config(overrides), overrides)
    given, collected = {override.partition("=")[0] for override in overrides}, Path(f"{out}.episodes")
    if config.episodes or not paths:
        _collect(config, collected, lockstep="transport" not in given)
    if EpisodeStore(collected).episodes():
        paths.insert(0, collected)
    # By id, so that no episode is both trained on and held out.
    seen: set[str] = set()
    episodes: list[Labelled] = []
    views = config.camera.views if any(key.startswith("camera") for key in given) else None
    for path in paths:
        found = [stored for stored in find_episodes(path) if stored.id not in seen]
        marked = [stored for stored in find_false_successes(path) if stored.id not in seen]
        seen |= {stored.id for stored in found + marked}
        if found and not (views := found[0].info.spec.cameras if views is None else views):
            raise ConfigError(f"A classifier looks at images, and there are no views to take from {path}.")
        episodes += label_episodes(found, marked, views or {}, backward)
    return _train(episodes, views or {}, updates, config.seed, out)


def _own_keys(arguments: Sequence[str]) -> tuple[int, bool, list[str]]:
    own, others = {"updates": str(UPDATES), "backward": "false"}, []
    for argument in arguments:
        key, _, value = argument.partition("=")
        if key in own:
            own[key] = value
        else:
            others.append(argument)
    if not (own["updates"].isdecimal() and len(own["updates"]) < 10 and 1 <= int(own["updates"]) <= _MAX_UPDATES):
        raise ConfigError(f"updates={own['updates']} is refused: it should be from 1 to {_MAX_UPDATES}.")
    if own["backward"] not in ("true", "false"):
        raise ConfigError(f"backward={own['backward']} is refused: it should be true or false.")
    return int(own["updates"]), own["backward"] == "true", others


def _check_out(out: Path) -> None:
    try:
        if out.exists():
            with container.reading(out):
                container.read_header(out, KIND)
    except DataError as error:
        raise ConfigError(f"out={out} exists and is no classifier, so it is left alone. Choose another.") from error


def _collect(config: Config, folder: Path, lockstep: bool) -> None:
    if config.task.gym:
        raise ConfigError(f"task={config.task.name} is a Gymnasium environment, which has its own rewards.")
    if not config.camera.names:
        raise ConfigError("A classifier looks at images, and camera.names is empty.")
    if config.teleop.kind == "none":
        raise ConfigError("Nobody can drive with teleop=none. Use teleop=spacemouse, for example, or give path=.")
    check_reward(config)
    check_out_folder(folder, config)
    if lockstep and config.runs_in_lockstep and config.teleop.kind == "simulated" and not config.robot.attended:
        config = config.in_lockstep("simulated")
    config = for_collecting(config).model_copy(update={"episodes": config.episodes or _EPISODES})
    if len(EpisodeStore(folder).episodes()) < (config.episodes or 0):
        run_job(Job.create("trials", config, folder=folder))
    signals.check_quit()


def _train(
    episodes: Sequence[Labelled], views: Mapping[str, CameraSpec], updates: int, seed: int, out: Path
) -> dict[str, Any]:
    fitted = fit_classifier(episodes, views, updates, seed)
    header, result, sheet = fitted.file.header, fitted.measures, Path(f"{out}.mistakes.png")
    container.write_atomically(sheet, draw_mistakes(fitted.held_out, fitted.threshold))
    container.write_atomically(out, fitted.file.pack()[1])
    if not fitted.is_reliable:
        _log.warning("This classifier is not reliable. Look at %s, then collect more episodes or crop closer.", sheet)
    return {
        **result,
        "threshold": header.threshold,
        "frames": header.frames,
        "episodes": len(episodes),
        "positives": sum(int((each.labels == 1).sum()) for each in episodes),
        "negatives": sum(int((each.labels == 0).sum()) for each in episodes),
        "marked": sum(each.false_success for each in episodes),
        "out": str(out),
        "mistakes": str(sheet),
    }

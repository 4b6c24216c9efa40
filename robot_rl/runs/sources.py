"""Finds the episodes behind a path that a user gave."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from robot_rl.core.errors import DataError
from robot_rl.data.episodes import EpisodeStore, StoredEpisode
from robot_rl.runs.dataset_task import fit_to_dataset_task
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config


def find_episodes(path: Path) -> list[StoredEpisode]:
    """The episodes in a file, a folder of them or a run folder."""
    require_path(path)
    if path.is_file():
        return [StoredEpisode.at(path)]
    run = RunFolder(path)
    for store in [run.demos, run.episodes] if run.exists else [EpisodeStore(path)]:
        store.warn_of_stray_marks()
    if run.exists:
        return run.demos.episodes() + run.episodes.episodes()
    if not (found := EpisodeStore(path).episodes()):
        raise DataError(f"{path} holds no episodes. robot-rl record writes some.")
    return found


def find_false_successes(path: Path) -> list[StoredEpisode]:
    """The episodes in a folder or a run that the operator marked as false successes."""
    run = RunFolder(path)
    stores = [run.demos, run.episodes] if run.exists else [EpisodeStore(path)] if path.is_dir() else []
    return [stored for store in stores for stored in store.false_successes()]


def find_demos(path: Path, config: Config) -> list[StoredEpisode]:
    """The demos at `path`, each read whole and checked against the config."""
    demos = [stored for stored in find_episodes(path) if stored.info.purpose == "demo"]
    if not demos:
        raise DataError(f"{path} holds episodes, but no demonstrations. robot-rl record writes some.")
    check_replay_room(demos, config)
    check_episodes(demos, config)
    return demos


def find_old(paths: Sequence[Path], config: Config, required: bool = True) -> list[StoredEpisode]:
    """Every episode at `paths`, with those that a run was itself given, each read whole and checked."""
    found: list[StoredEpisode] = []
    for path in paths:
        if not (episodes := find_episodes(path) + RunFolder(path).prior.episodes()) and required:
            raise DataError(f"{path} holds no episodes yet.")
        found += episodes
    found = fit_to_dataset_task(found, config)
    check_replay_room([stored for stored in found if stored.info.success], config)
    check_episodes(found, config)
    return found


def check_replay_room(episodes: Sequence[StoredEpisode], config: Config) -> None:
    """Raise `DataError`, from the headers alone, if the demos cannot all be in replay. They never leave it."""
    from robot_rl.data.replay.buffer import rows_within  # it loads OpenCV, which a cell and a recording do without

    demos = [stored.info for stored in episodes if stored.info.purpose == "demo"]
    steps, agent, spec = sum(info.steps for info in demos), config.agent, config.spec
    needed = steps + len(demos)
    # Only a loaded backbone knows the size of the features that replay keeps in place of frames.
    frame_bytes = 0 if agent.network.backbone else len(spec.cameras) * math.prod(spec.view_shape)
    limits = {
        "replay_capacity": agent.replay_capacity,
        "replay_bytes": rows_within(agent.replay_bytes, spec, frame_bytes, agent.replay_options),
    }
    if too_small := [f"agent.{key}" for key, rows in limits.items() if rows < needed]:
        raise DataError(
            f"The demos have {steps:,} steps ({needed:,} observations), and replay has room for "
            f"{min(limits.values()):,}. Raise {' and '.join(too_small)}, or give fewer demos."
        )


def check_episodes(episodes: Iterable[StoredEpisode], config: Config) -> None:
    """Raise `DataError` at the first episode that is damaged, or is of another spec or task."""
    for stored in episodes:
        if stored.info.lacks("task"):
            raise DataError(
                f"{stored.path} was imported as it is. Import it again with the task= that it is of, "
                "or give it alone to robot-rl offline, without task=."
            )
        if stored.info.lacks("reward") and (config.agent.reinforce or not stored.info.success):
            raise DataError(
                f"{stored.path} was imported without rewards. Import it again with success=, "
                "or give it some with robot-rl data relabel."
            )
        config.spec.require_same(stored.load().info.spec, str(stored.path))
        if stored.info.task != config.task.name:
            raise DataError(f"{stored.path} is of task={stored.info.task}, not task={config.task.name}.")


def require_path(path: Path) -> None:
    """Raise `DataError`, naming the nearest neighbour, unless `path` exists."""
    if path.exists():
        return
    message = f"{path} does not exist."
    if path.parent.is_dir():
        names = [sibling.name for sibling in path.parent.iterdir()]
        message += "".join(f" Did you mean {path.with_name(name)}?" for name in get_close_matches(path.name, names, 1))
    raise DataError(message)

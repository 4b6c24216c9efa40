"""Episodes that were imported as they are, as a task of their own: so they train offline without a robot's."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.errors import DataError
from robot_rl.core.frames import cut_view
from robot_rl.core.spec import STATE, CameraSpec
from robot_rl.data.episodes import StoredEpisode
from robot_rl.outside import dataset_env
from robot_rl.outside.spaces import ActionMap, ObservationMap
from robot_rl.settings.config import Config
from robot_rl.settings.yaml_files import dump

_log = logging.getLogger(__name__)


def dataset_defaults(episodes: Sequence[StoredEpisode], scratch: Path) -> list[str]:
    """The overrides for a run on `episodes`, which name a task's file that is written into `scratch`."""
    path = scratch / "dataset.yaml"
    path.write_bytes(dump(_task(episodes)))
    defaults = [f"task={path}", "eval_episodes=0"]
    if any(stored.info.lacks("reward") for stored in episodes):
        _log.info("These episodes have no rewards, so the default is to clone them: agent=bc.")
        defaults.append("agent=bc")
    return defaults


def fit_to_dataset_task(episodes: Sequence[StoredEpisode], config: Config) -> list[StoredEpisode]:
    """If the task is a dataset's, those that were imported as they are will load in its scale. Others stay."""
    gym = config.task.gym
    if not (gym and gym.id == dataset_env.ID):
        return list(episodes)
    env = dataset_env.DatasetEnv(**gym.kwargs)
    maps = ObservationMap(env.state_space, gym.id, None), ActionMap(env.action_space, gym.id)
    return [
        _Scaled(stored.id, stored.path, _header(stored, config), *maps) if stored.info.lacks("task") else stored
        for stored in episodes
    ]


@dataclass(frozen=True)
class _Scaled(StoredEpisode):
    states: ObservationMap
    actions: ActionMap

    def load(self) -> Episode:
        episode = super().load()
        observations = {
            STATE: np.array([self.states.convert(state)[STATE] for state in episode.observations[STATE]]),
            **{name: _resized(episode.observations[name], view) for name, view in self.info.spec.cameras.items()},
        }
        actions = np.array([self.actions.from_env(action) for action in episode.actions])
        return replace(episode, info=self.info, observations=observations, actions=actions)


def _resized(frames: NDArray, view: CameraSpec) -> NDArray:
    return frames if frames.shape[1:] == view.shape else np.array([cut_view(frame, view) for frame in frames])


def _header(stored: StoredEpisode, config: Config) -> EpisodeInfo:
    info, spec = stored.info, config.spec
    sizes = [(each.state_size, each.action_size, each.camera_names) for each in (info.spec, spec)]
    if sizes[0] != sizes[1] or max(info.spec.rate_hz, 1) != spec.rate_hz:
        raise DataError(f"{stored.path} has another state, action, set of cameras or rate than the run's dataset.")
    changes: dict[str, Any] = {"task": config.task.name, "spec": spec}
    if info.ending == "unknown" and not config.agent.reinforce:
        changes["ending"] = "success"  # only successes are cloned; its origin still says that nobody knows
    return info.knowing("task").model_copy(update=changes)


def _task(episodes: Sequence[StoredEpisode]) -> dict[str, Any]:
    spec = episodes[0].info.spec
    states, actions, sparse = [], [], True
    for stored in episodes:
        spec.require_same(stored.info.spec, f"Unlike {episodes[0].path}, {stored.path}")
        episode = stored.load()
        states += _ends(episode.observations[STATE])
        actions += _ends(episode.actions)
        sparse &= not episode.rewards[:-1].any() and episode.rewards[-1] == stored.info.success
    # A network takes views of one size.
    size = min((view.shape[:2] for view in spec.cameras.values()), key=math.prod, default=())
    kwargs = {"state": _ends(states), "action": _ends(actions), "views": {name: list(size) for name in spec.cameras}}
    gym = {
        "id": dataset_env.ID,
        "module": dataset_env.__name__,
        "kwargs": kwargs,
        "success": "terminated" if sparse else None,
    }
    return {"name": "dataset", "rate_hz": max(spec.rate_hz, 1), "gym": gym}


def _ends(rows: Any) -> list[list[float]]:
    return [np.min(rows, axis=0).tolist(), np.max(rows, axis=0).tolist()]

"""Finds where a policy needs help, from its own episodes."""

from collections.abc import Iterable

import numpy as np

from robot_rl.control.workspace import Box
from robot_rl.core.episode import Episode
from robot_rl.core.errors import DataError
from robot_rl.core.moments import moments_of, tool_in
from robot_rl.core.pose import Array

_RUN_UP = 2.0  # full actions round each place, in which a correction can still prevent the trouble
_STRAYS = 0.1  # of the places, which may lie outside on each side


def find_hard_part(episodes: Iterable[Episode], source: str) -> Box:
    """The box round the places where the operator first took over, and where episodes failed without that."""
    places, margin = [], 0.0
    for episode in episodes:
        if not episode.info.spec.arms:
            raise DataError(f"The episodes in {source} have no arm, so no place in them is a hard part.")
        if (place := _trouble(episode)) is not None:
            places.append(place)
            margin = _RUN_UP * episode.info.spec.layout[0][0].action_scale.translation
    if not places:
        raise DataError(f"In {source} no policy failed, and nobody took over, so it shows no hard part.")
    low = np.quantile(places, _STRAYS, axis=0, method="lower") - margin
    high = np.quantile(places, 1 - _STRAYS, axis=0, method="higher") + margin
    return Box(low=tuple(low.round(4)), high=tuple(high.round(4)))


def _trouble(episode: Episode) -> Array | None:
    info = episode.info
    if info.purpose == "demo" or not (info.takeover_steps or info.ending in ("failure", "timeout")):
        return None
    step = int(episode.takeovers.argmax()) if info.takeover_steps else info.steps
    return tool_in(list(moments_of(episode))[step]).position

"""What each feature of a LeRobot dataset is for, by the names that LeRobot, openpi and their converters write."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE
from robot_rl.data.importing.column_map import ColumnMap
from robot_rl.data.importing.lerobot_index import Info
from robot_rl.data.importing.limits import MAX_VALUES, require_at_most

_OUTCOMES = {
    "reward": ("next.reward", "reward", "rewards"),
    "success": ("next.success", "success", "is_success", "is_episode_successful"),
    "takeover": ("complementary_info.is_intervention", "intervention", "is_intervention"),
    "done": ("next.done", "done"),
}
_LOOKS_LIKE = {"reward": "reward", "success": "succe", "takeover": "interven|take_?over"}
_BOOKKEEPING = ("episode_index", "timestamp", "frame_index", "index", "task_index", "is_first", "is_last")
_NOT_OBSERVED = r"next\..*|complementary_info\..*|action.*|discount|is_terminal|truncated|terminated|.*_(index|id)"


@dataclass(frozen=True)
class Roles:
    """Each holds the features' own names."""

    cameras: dict[str, str]
    """By their short names."""
    vectors: list[str]
    actions: list[str]
    outcomes: dict[str, str]
    """By reward, success, takeover or done."""
    numbers: list[str]
    """Every numeric column that is read."""
    left_out: list[str]


def short_name(key: str) -> str:
    return re.sub(r"^observation\.(images\.)?", "", key)


def find_roles(info: Info, columns: ColumnMap | None) -> Roles:
    """Raises `DataError` if there is no action, or if a column that looks like an outcome would be lost."""
    numeric = sorted(key for key, feature in info.features.items() if feature.is_numeric and key not in _BOOKKEEPING)
    mapped = sorted(columns.names) if columns else []
    if missing := [name for name in mapped if name not in numeric]:
        raise DataError(
            f"it has no column of numbers '{missing[0]}', which the map names. It has: {', '.join(numeric)}"
        )
    outcomes = {role: key for role, names in _OUTCOMES.items() if (key := _first(names, numeric))}
    actions = _actions(numeric, columns)
    others = [key for key in numeric if key not in (*actions, *outcomes.values())]
    vectors = [key for key in others if key.startswith("observation.") or key == STATE]
    _refuse_lost_outcomes([key for key in others if key not in (*vectors, *mapped)], outcomes, columns)
    if not any(key.startswith("observation.") for key in vectors):  # openpi's names have no prefix
        not_observed = "|".join([_NOT_OBSERVED, *(f".*({pattern}).*" for pattern in _LOOKS_LIKE.values())])
        vectors = [key for key in others if not re.fullmatch(not_observed, key)]
    if columns and (columns.state or columns.position):
        vectors = [key for key in vectors if key in mapped]
    vectors.sort(key=lambda key: short_name(key) != STATE)
    cameras = {short_name(key): key for key, feature in info.features.items() if feature.is_camera}
    numbers = list(dict.fromkeys([*vectors, *actions, *outcomes.values(), *mapped]))
    for key in numbers:
        require_at_most(int(np.prod(info.features[key].shape, dtype=object)), MAX_VALUES, f"values in each '{key}'")
    left_out = sorted(info.features.keys() - {*numbers, *cameras.values(), *_BOOKKEEPING})
    return Roles(cameras, vectors, actions, outcomes, [*numbers, "episode_index", "timestamp"], left_out)


def _first(names: Iterable[str], numeric: list[str]) -> str | None:
    return next((name for name in names if name in numeric), None)


def _actions(numeric: list[str], columns: ColumnMap | None) -> list[str]:
    if whole := _first(("action", "actions"), numeric):
        return [whole]
    if parts := [key for key in numeric if key.startswith("action")]:
        return parts
    if columns and (columns.action or columns.target_position):
        return sorted(columns.names_of("action", "target_position"))
    raise DataError(f"it has no feature 'action'. Name it in a columns= map. It has: {', '.join(numeric)}")


def _refuse_lost_outcomes(unread: list[str], outcomes: dict[str, str], columns: ColumnMap | None) -> None:
    settled = {*outcomes, *(columns.model_fields_set if columns else ())}
    for role, pattern in _LOOKS_LIKE.items():
        if role not in settled and (key := next((key for key in unread if re.search(pattern, key.lower())), None)):
            raise DataError(
                f"its column '{key}' may be the {role}, and would be lost. "
                f"Write '{role}: {key}' in a columns= map, or '{role}: null' to leave it out"
            )

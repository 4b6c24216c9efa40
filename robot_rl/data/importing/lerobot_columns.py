"""What each feature of a LeRobot dataset is for, by the names that LeRobot, openpi and their converters write."""

import math
import re
from dataclasses import dataclass

from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE
from robot_rl.data.importing.column_map import ColumnMap
from robot_rl.data.importing.lerobot_index import Feature, Info
from robot_rl.data.importing.limits import MAX_VALUES, require_at_most
from robot_rl.data.importing.outcome_names import find_outcomes, looks_like, refuse_lost_outcomes
from robot_rl.data.importing.recording import Hints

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


def find_roles(info: Info, hints: Hints) -> Roles:
    """Raises `DataError` if there is no action, or if a column that looks like an outcome would be lost."""
    columns = hints.columns
    numeric = sorted(key for key, feature in info.features.items() if _is_vector(feature) and key not in _BOOKKEEPING)
    mapped = sorted(columns.names) if columns else []
    if missing := [name for name in mapped if name not in numeric]:
        raise DataError(
            f"it has no column of numbers '{missing[0]}', which the map names. It has: {', '.join(numeric)}"
        )
    outcomes = find_outcomes(numeric)
    actions = _actions(numeric, columns)
    others = [key for key in numeric if key not in (*actions, *outcomes.values())]
    vectors = [key for key in others if key.startswith("observation.") or key == STATE]
    refuse_lost_outcomes(
        [key for key in others if key not in (*vectors, *mapped)], {*outcomes, *hints.settled_outcomes}
    )
    if not any(key.startswith("observation.") for key in vectors):  # openpi's names have no prefix
        vectors = [key for key in others if not (re.fullmatch(_NOT_OBSERVED, key) or looks_like(key))]
    if columns and (columns.state or columns.describes_arm):
        vectors = [key for key in vectors if key in mapped]
    vectors.sort(key=lambda key: short_name(key) != STATE)
    cameras = {short_name(key): key for key, feature in info.features.items() if feature.is_camera}
    numbers = list(dict.fromkeys([*vectors, *actions, *outcomes.values(), *mapped]))
    for key in numbers:
        require_at_most(math.prod(info.features[key].shape), MAX_VALUES, f"values in each '{key}'")
    left_out = sorted(info.features.keys() - {*numbers, *cameras.values(), *_BOOKKEEPING})
    return Roles(cameras, vectors, actions, outcomes, [*numbers, "episode_index", "timestamp"], left_out)


def _is_vector(feature: Feature) -> bool:
    """Depth maps and point clouds are stored as numbers too, and no state has room for them."""
    return feature.is_numeric and (len(feature.shape) < 2 or math.prod(feature.shape) <= MAX_VALUES)


def _actions(numeric: list[str], columns: ColumnMap | None) -> list[str]:
    for whole in ("action", "actions"):
        if whole in numeric:
            return [whole]
    if parts := [key for key in numeric if key.startswith("action")]:
        return parts
    if columns and (columns.action or columns.target_position or columns.target_joints):
        return sorted(columns.names_of("action", "target_position", "target_joints"))
    raise DataError(f"it has no feature 'action'. Name it in a columns= map. It has: {', '.join(numeric)}")

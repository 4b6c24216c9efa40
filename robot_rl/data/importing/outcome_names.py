"""The names under which writers keep a reward, a success or a takeover."""

import re
from collections.abc import Collection

from robot_rl.core.errors import DataError

_NAMES = {
    "reward": ("next.reward", "reward", "rewards"),
    "success": ("next.success", "succeed", "success", "is_success", "is_episode_successful"),
    "takeover": ("complementary_info.is_intervention", "intervention", "is_intervention", "intervened"),
    "done": ("next.done", "done"),
}
_LOOKS_LIKE = {"reward": "reward", "success": "succe", "takeover": "interven|take_?over"}
OUTCOMES = tuple(_LOOKS_LIKE)


def find_outcomes(keys: Collection[str]) -> dict[str, str]:
    """The key that holds each of reward, success, takeover and done, where one does. It may be an entry of `infos`."""
    found = {}
    for role, names in _NAMES.items():
        if known := [key for name in names for key in (name, f"infos.{name}") if key in keys]:
            found[role] = known[0]
    return found


def looks_like(key: str) -> str | None:
    """Which of `OUTCOMES` a column or a topic may be, by its name."""
    return next((role for role, pattern in _LOOKS_LIKE.items() if re.search(pattern, key.lower())), None)


def refuse_lost_outcomes(unread: Collection[str], settled: Collection[str]) -> None:
    """Raise `DataError` if one of the `unread` keys looks like an outcome that is not among the `settled` ones."""
    for key in unread:
        if (role := looks_like(key)) and role not in settled:
            raise DataError(
                f"its column '{key}' may be the {role}, and would be lost. "
                f"Write '{role}: {key}' in a columns= map, or '{role}: null' to leave it out"
            )

"""Refuses physical values that are valid, but probably in the wrong unit. A stored run's get a warning instead."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from typing import Any

from robot_rl.core.settings import Settings
from robot_rl.core.units import Plausible
from robot_rl.settings.config import Config
from robot_rl.settings.keys import Place, declared, field_at, unit_at
from robot_rl.settings.refusals import RefusedError, dotted, leaves, value_at

_log = logging.getLogger(__name__)


def check_ranges(tree: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
    """This comes before all other checks, since a wrong unit is the cause of whatever else would not fit."""
    for place, value in leaves(tree):
        field = field_at(place)
        for limits in (mark for mark in (declared(field) if field else ()) if isinstance(mark, Plausible)):
            with contextlib.suppress(TypeError, ValueError, OverflowError):  # not a number, which is refused later
                if not limits.low <= float(value) <= limits.high:
                    reason = f"it should be from {limits.low:g} to {limits.high:g} {unit_at(place)}".strip()
                    _object(place, value, f"{reason}. Check its unit", is_stored=value_at(stored, place) == value)


def check_combinations(config: Config, stored: Mapping[str, Any]) -> None:
    """Ask each section for the values that are implausible beside its others."""
    for place, section in _sections(config, ()):
        for name, reason in section._implausible():
            values, before = section.model_dump(mode="json"), value_at(stored, place)
            is_stored = isinstance(before, dict) and before.items() <= values.items()
            _object((*place, name), values[name], reason, is_stored)


def _sections(value: Any, place: Place) -> Iterator[tuple[Place, Settings]]:
    if isinstance(value, Settings):
        yield place, value
    if isinstance(value, Settings | dict | tuple):
        for part, inner in enumerate(value) if isinstance(value, tuple) else dict(value).items():
            yield from _sections(inner, (*place, part))


def _object(place: Place, value: Any, reason: str, is_stored: bool) -> None:
    if not is_stored:
        raise RefusedError(f"{dotted(place)}={value} is refused: {reason}.", place, alone=True)
    _log.warning("%s=%s is kept as it was stored, but %s.", dotted(place), value, reason)

"""Chooses one stick among the sources on `teleop/joy`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import NonNegativeInt

from robot_rl.core.pose import all_finite
from robot_rl.core.protocols import Clock
from robot_rl.core.settings import Settings
from robot_rl.core.state import CONSOLE, SIMULATED_OPERATOR, Stick

_PERSON_PRIORITY_SECONDS = 2.0  # a person who lets go for a moment is still in charge


_GRIPS = ("close", "open", "gripper")


class Buttons(Settings):
    """The index of the button for each request. Requests that never apply together may share one."""

    start: NonNegativeInt | None = 1
    """The index of the button that starts an episode, or null. A shared button does whichever is due."""
    confirm: NonNegativeInt | None = 1
    """Confirms a prompt or a fault."""
    resume: NonNegativeInt | None = 1
    """Ends a pause."""
    success: NonNegativeInt | None = 1
    """Ends the episode as a success."""
    failure: NonNegativeInt | None = 0
    """Ends it as a failure."""
    discard: NonNegativeInt | None = 0
    """Discards it."""
    pause: NonNegativeInt | None = None
    """Pauses the run."""
    gripper: NonNegativeInt | None = 0
    """Closes an open gripper, and else opens it."""
    close: NonNegativeInt | None = None
    """Closes the gripper."""
    open: NonNegativeInt | None = None
    """Opens the gripper."""

    def meanings(self, index: int) -> list[str]:
        """What a button may ask for, in order."""
        return [name for name, bound in self if bound == index]


_OWN_BUTTONS = {
    source: Buttons(**{**dict.fromkeys(Buttons.model_fields), **bound})
    for source, bound in ((SIMULATED_OPERATOR, {"close": 0, "open": 1}), (CONSOLE, {"gripper": 0}))
}


@dataclass
class _Source:
    stick: Stick
    heard_at: float
    pushed_at: float
    buttons: Sequence[int]


class TeleopMux:
    """The source pushed last wins, a person silences the simulated operator, and old input is zero."""

    def __init__(self, timeout: float, clock: Clock, buttons: Buttons | None = None, gripper: bool = False) -> None:
        self._timeout, self._clock, self.buttons, self._gripper = timeout, clock, buttons, gripper
        self.on_press: Callable[[list[str], bool], object] = lambda requests, grips: None
        """Called with the operator's requests that a pressed button stands for, and whether it works the gripper."""
        self.has_moved = False
        self.console_is_device = False
        """Otherwise the console may take over, but vouches for no device: not by a push, and not by reporting."""
        self.tap_seconds = 0.0
        """For how long a console's push waits for a step to act on it, since a tap can be shorter than a step."""
        self._grip = Stick()
        self._tap: tuple[Stick, float] | None = None  # and when it began
        self._sources: dict[str, _Source] = {}
        self._person_at = -math.inf

    def report(self, source: str, axes: Sequence[float], stamp: float, buttons: Sequence[int] = ()) -> None:
        """Take one report. Anything but six or more finite axes counts as a stick at rest."""
        now = self._clock.steady()
        usable = len(axes) >= 6 and all_finite(axes[:6])
        values = [min(max(float(axis), -1.0), 1.0) for axis in axes[:6]] if usable else [0.0] * 6
        if source not in self._sources:
            self._sources[source] = _Source(Stick(source=source), now, now, buttons)
        known = self._sources[source]
        # A button that is down when its device first reports was not pressed just now.
        for index, (was, down) in enumerate(zip(known.buttons, buttons, strict=False)):
            if down and not was:
                self._press(index, source, stamp)
        known.buttons = buttons
        before, active = known.stick.axes.tolist(), any(values)
        if not any(before) or now - known.heard_at > self._timeout:
            known.pushed_at = now
            known.stick = Stick(np.array(values), source, stamp)
            if source == CONSOLE and active:
                self._tap = known.stick, now
        elif values != before:
            known.stick = Stick(np.array(values), source, stamp)
        known.heard_at = now
        self.has_moved |= active and self._is_device(source)
        if source != SIMULATED_OPERATOR and active:
            self._person_at = now

    def stick(self) -> Stick:
        """The input in force now."""
        person = self._clock.steady() - self._person_at < _PERSON_PRIORITY_SECONDS
        pushed = [
            source
            for name, source in self._live().items()
            if source.stick.active and not (person and name == SIMULATED_OPERATOR)
        ]
        if not pushed and self._tap and self._clock.steady() - self._tap[1] < self.tap_seconds:
            return replace(self._tap[0], grip=self._grip.grip)
        if not pushed:
            return self._grip
        return replace(max(pushed, key=lambda source: source.pushed_at).stick, grip=self._grip.grip)

    def forget(self) -> None:
        """Drop every source's input, until it reports again."""
        self._sources.clear()
        self._tap = None

    def clear_grip(self) -> None:
        """Forget the gripper's button and a tap, once they have been acted on."""
        self._grip, self._tap = Stick(), None

    @property
    def alive(self) -> bool:
        """Whether any device is reporting, be it only zeros."""
        return any(map(self._is_device, self._live()))

    def _is_device(self, source: str) -> bool:
        return source != CONSOLE or self.console_is_device

    def _press(self, index: int, source: str, stamp: float) -> None:
        buttons = _OWN_BUTTONS.get(source, self.buttons)
        meanings = buttons.meanings(index) if buttons else []
        grips = [name for name in _GRIPS if name in meanings and self._gripper]
        if grips:
            self._grip = Stick(source=source, moved_at=stamp, grip=grips[0])
        self.on_press([name for name in meanings if name not in _GRIPS], bool(grips))

    def _live(self) -> dict[str, _Source]:
        oldest = self._clock.steady() - self._timeout
        return {name: source for name, source in self._sources.items() if source.heard_at >= oldest}

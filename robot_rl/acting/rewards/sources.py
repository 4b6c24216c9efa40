"""Sources of reward, and the ways to combine them."""

from collections.abc import Callable, Iterable, Sequence

from robot_rl.core.protocols import Reward
from robot_rl.core.state import Reading


class SensorReward:
    """Success as the `success` topic reports it. The twin publishes its ground truth there."""

    def __init__(self, backward: bool = False) -> None:
        self._backward, self._armed = backward, False

    def met(self, reading: Reading) -> bool:
        return reading.undone if self._backward else reading.success

    def begin(self, reading: Reading) -> None:
        # A sensor that still reads true from the last episode must not reward this one.
        self._armed = not self.met(reading)

    def step(self, reading: Reading) -> tuple[float, bool]:
        self._armed |= not self.met(reading)
        success = self._armed and self.met(reading)
        return float(success), success


class Condition:
    """Success whenever a test of one reading holds."""

    def __init__(self, holds: Callable[[Reading], bool]) -> None:
        self._holds = holds

    def met(self, reading: Reading) -> bool:
        return self._holds(reading)

    def begin(self, reading: Reading) -> None:
        """A condition has no memory."""

    def step(self, reading: Reading) -> tuple[float, bool]:
        success = self.met(reading)
        return float(success), success


class InARow:
    """Success once a source has reported it on `frames` steps in a row."""

    def __init__(self, source: Reward, frames: int) -> None:
        self._source, self._frames, self._count = source, frames, 0

    def met(self, reading: Reading) -> bool:
        return self._source.met(reading)

    def begin(self, reading: Reading) -> None:
        self._count = 0
        self._source.begin(reading)

    def step(self, reading: Reading) -> tuple[float, bool]:
        self._count = self._count + 1 if self._source.step(reading)[1] else 0
        success = self._count >= self._frames
        return float(success), success


class Combined:
    """Success when `all` or `any` of the parts report it at the same step."""

    def __init__(self, parts: Sequence[Reward], rule: Callable[[Iterable[bool]], bool]) -> None:
        self._parts, self._rule = parts, rule

    def met(self, reading: Reading) -> bool:
        return self._rule(part.met(reading) for part in self._parts)

    def begin(self, reading: Reading) -> None:
        for part in self._parts:
            part.begin(reading)

    def step(self, reading: Reading) -> tuple[float, bool]:
        reports = [part.step(reading)[1] for part in self._parts]  # every part, since each counts its own frames
        success = self._rule(reports)
        return float(success), success


class Stages:
    """Pays an equal share, once, for each stage that holds after all those before it were paid."""

    def __init__(self, stages: Sequence[Reward]) -> None:
        self._stages, self._paid = stages, 0

    def met(self, reading: Reading) -> bool:
        return self._stages[-1].met(reading)

    def begin(self, reading: Reading) -> None:
        self._paid = 0
        for stage in self._stages:
            stage.begin(reading)

    def step(self, reading: Reading) -> tuple[float, bool]:
        reports = [stage.step(reading)[1] for stage in self._stages[self._paid :]]
        reached = [*reports, False].index(False)
        self._paid += reached
        return reached / len(self._stages), self._paid == len(self._stages)

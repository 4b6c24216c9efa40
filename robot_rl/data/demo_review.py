"""Which of a set of demonstrations are odd, and which places none of them covers."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.action import FULLY_OPEN
from robot_rl.core.episode import Episode
from robot_rl.core.pose import Pose, norm
from robot_rl.core.spec import STATE

MIN_DEMOS = 5
_SPREADS = 4.0  # median absolute deviations, scaled as standard ones
_ONE_PLACE = 0.012  # m: a spread that is the hand's and not the part's
_DEMOS_FOR_GAPS = 2  # for each cell of the grid, or chance alone would leave one empty
_WORDS = (
    ("nearest to the arm's base", "", "furthest from the arm's base"),
    ("on the arm's right", "", "on the arm's left"),
)


@dataclass(frozen=True, eq=False)
class DemoFacts:
    """`place` is where the part lay, in the base frame: at the first grasp, or else at the end. None if not known."""

    index: int
    seconds: float
    path: float
    force: float
    place: NDArray | None

    @classmethod
    def of(cls, demo: Episode) -> "DemoFacts":
        info, states, columns = demo.info, demo.observations[STATE], demo.info.spec.layout[0][1]
        positions = states[:, columns.pose][:, :3]
        closed = np.zeros(1, bool) if columns.opening is None else states[:, columns.opening] < FULLY_OPEN
        step = int(closed.argmax()) or -1
        start = None if info.lacks("start_pose") else Pose.of(info.start_pose[:3], info.start_pose[3:7])
        place = start.position + start.rotation @ positions[step] if start else None
        path = float(np.linalg.norm(np.diff(positions, axis=0), axis=1).sum())
        return cls(info.index, demo.seconds, path, info.peak_force, place)


def review_demos(demos: Sequence[DemoFacts]) -> list[str]:
    """Sentences for the operator. Fewer than `MIN_DEMOS` get none."""
    if len(demos) < MIN_DEMOS:
        return []
    return [*_odd_ones(demos), *_missing_places([demo.place for demo in demos if demo.place is not None])]


def _odd_ones(demos: Sequence[DemoFacts]) -> Iterator[str]:
    measures = (
        ("took {:.0f} s, and most take {:.0f}", [demo.seconds for demo in demos], 2.0),
        ("travelled {:.0f} mm, and most travel {:.0f}", [1000 * demo.path for demo in demos], 20.0),
        ("pushed with {:.0f} N, and most with {:.0f}", [demo.force for demo in demos], 15.0),
    )
    for number, demo in enumerate(demos):
        for words, values, least in measures:
            usual = float(np.median(values))
            spread = 1.5 * float(np.median(np.abs(np.subtract(values, usual))))
            if values[number] - usual > max(_SPREADS * spread, usual / 2, least):
                yield f"Demo {demo.index} {words.format(values[number], usual)}. Discard it if it went wrong."
                break


def _missing_places(places: Sequence[NDArray]) -> Iterator[str]:
    if len(places) < MIN_DEMOS:
        return
    points = np.array(places)[:, :2]
    low, sides = points.min(0), np.ptp(points, axis=0)
    if not (varied := np.flatnonzero(sides > _ONE_PLACE)).size:
        yield (
            f"The part lay in one place in every demo, to within {1000 * norm(sides):.0f} mm. "
            "If it may lie elsewhere, record some there too."
        )
        return
    count = 3 if len(places) >= _DEMOS_FOR_GAPS * 3 ** len(varied) else 2
    cells = (count * (points - low)[:, varied] / sides[varied]).astype(int).clip(0, count - 1)
    for cell in sorted(set(itertools.product(range(count), repeat=len(varied))) - set(map(tuple, cells.tolist()))):
        words = [_WORDS[axis][2 * at // (count - 1)] for axis, at in zip(varied, cell, strict=True)]
        middle = low + sides / 2
        middle[varied] = low[varied] + (np.add(cell, 0.5) * sides[varied]) / count
        where = " and ".join(filter(None, words)) or "in the middle"
        x, y = 1000 * middle
        yield f"No demo has the part {where}, near x {x:.0f}, y {y:.0f} mm. Record one there."

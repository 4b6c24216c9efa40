"""Which named things touch."""

from collections.abc import Sequence
from itertools import product

import mujoco
import numpy as np

from robot_rl.core.scene import Contacts


class ContactLog:
    """Gathers the contacts of every step of the physics, so that a graze between two ticks is not missed."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, tools: Sequence[int]) -> None:
        """`tools` are the ids of the bodies that carry the tool points."""
        self._data = data
        self._names = [_names_of(model, geom, tools) for geom in range(model.ngeom)]
        self.known = sorted({name for names in self._names for name in names})
        self._steps: list[np.ndarray] = []

    def clear(self) -> None:
        self._steps.clear()

    def note_step(self) -> None:
        self._steps.append(self._data.contact.geom.copy())

    def pairs(self) -> Contacts:
        """All since `clear`."""
        geoms = {(first, second) for step in self._steps for first, second in step.tolist()}
        return frozenset(
            (min(names), max(names))
            for first, second in geoms
            if first >= 0 and second >= 0  # a flex has no geom
            for names in product(self._names[first], self._names[second])
        )


def _names_of(model: mujoco.MjModel, geom: int, tools: Sequence[int]) -> list[str]:
    """Its own, its body's, and those of the bodies that carry it, up to a tool. So a finger is also `tool`."""
    names, body = [model.geom(geom).name], int(model.geom_bodyid[geom])
    while body:
        names.append(model.body(body).name)
        body = 0 if body in tools else int(model.body_parentid[body])
    return [name for name in names if name]

"""What a task tells the twin. Poses are in the first arm's base frame, in which the table's top is z = 0."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from robot_rl.core.pose import Array, Pose

Layout = Mapping[str, Pose | float]
"""By their names in the MJCF: the poses of mocap and free bodies, and the positions of joints."""
Contacts = frozenset[tuple[str, str]]
"""Pairs of the names of bodies and geoms, each in alphabetical order."""
Memory = Mapping[str, Any]
"""What a scene knows of its episode so far, in values that JSON can hold."""
Colours = Mapping[str, Sequence[float]]
"""By the names of geoms: red, green, blue and opacity, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Truth:
    """What an onlooker sees. No policy does."""

    tools: Sequence[Pose]
    """One for each arm."""
    bodies: Mapping[str, Pose]
    """Those that `Scene.watched` names."""
    openings: Sequence[float] = ()
    """One for each arm that has fingers, from 0, closed, to 1, open."""
    backward: bool = False
    """Whether a task that runs both ways is to be undone."""
    contacts: Contacts = frozenset()
    """What has touched in the last 0.02 s."""
    memory: Memory = field(default_factory=dict)
    """What `Scene.update_memory` last returned. It is empty when an episode begins."""

    def touching(self, first: str, second: str) -> bool:
        """Whether two bodies or geoms are in contact. A body includes those that it carries: `tool` has its fingers."""
        return (min(first, second), max(first, second)) in self.contacts

    @property
    def tool(self) -> Pose:
        """The first arm's."""
        return self.tools[0]


@dataclass(frozen=True, eq=False)
class Move:
    """What a skilled operator would do next with one arm."""

    way: Array = field(default_factory=lambda: np.zeros(6))
    """The (6,) offset still to go, in base axes: m, then a rotation vector."""
    grip: Literal["", "close", "open"] = ""
    stroke: Sequence[Array] = ()
    """In place of `way`: (6,) stick deflections in base axes, 0.1 s each, made from memory without looking."""


class Scene(ABC):
    """A task in the twin. It keeps no state but `Truth.memory`, since the twin and the operator each have a copy."""

    model: str | Path
    """The MJCF of what stands on the table: a path from the class's own folder, or a name in `sim/scenes`."""
    tool: str | Path = "peg"
    """The MJCF of what each arm carries: such a path, or a name in `sim/tools`."""
    watched: Sequence[str] = ("object",)
    """The bodies whose poses `Truth` holds. Clutter keeps clear of them."""
    second_base: Pose | None = None
    """Where a second arm stands."""
    keep_off: Sequence[str] = ()
    """The bodies or geoms that no tool should touch. An episode in which one does goes on, and counts as `collided`."""

    @abstractmethod
    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        """Draw one episode's layout. Only a thing that starts in a hand may depend on the `tools`."""

    @abstractmethod
    def succeeded(self, truth: Truth) -> bool:
        """The ground truth of success."""

    @abstractmethod
    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        """The next move of one arm. `truth` is 0.3 s old, and `tool` is where the operator believes it is by now."""

    @abstractmethod
    def distance(self, truth: Truth) -> float:
        """The distance left through all stages, in m. The operator takes over when it grows, or does not shrink."""

    def update_memory(self, truth: Truth) -> Memory:
        """The next `truth.memory`. It is called every 0.02 s."""
        return truth.memory

    def has_failed(self, truth: Truth) -> bool:
        """Whether the episode is lost. It then ends as a failure."""
        return False

    def colours(self, truth: Truth) -> Colours:
        """Those that depend on the episode, such as a lamp's."""
        return {}


def share_model(one: Scene, other: Scene) -> bool:
    """Whether one twin can stage both."""
    return (one.model, one.tool) == (other.model, other.tool)

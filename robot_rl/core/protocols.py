"""The seams at which ROS, the twin and the learner plug in."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.pose import Pose
from robot_rl.core.spec import Spec
from robot_rl.core.state import Command, Observation, Reading, Stick

OWN_TASK = ""
"""For `Robot.select`: the task that a cell began with. A serving cell has none, and is then idle."""


class Clock(Protocol):
    """Seconds, on the two clocks that a robot needs."""

    def steady(self) -> float:
        """Never jumps. For timeouts and durations."""

    def stamp(self) -> float:
        """The clock of message stamps."""


class Cell(Protocol):
    """What the actor needs around its steps."""

    @property
    def clock(self) -> Clock: ...

    @property
    def needs_person(self) -> bool:
        """Whether a stop stands that only a person may end."""

    @property
    def stop_ids(self) -> Sequence[str]:
        """Those of the standing stops. A confirmation names them, so that it cannot end a later one."""

    @property
    def stick_has_moved(self) -> bool:
        """Whether any teleop source has ever sent more than zeros."""

    def sense(self, arm: int = 0) -> tuple[Pose | None, Stick]:
        """The newest tool pose, if there is a tool, and teleop input, without waiting."""

    def hold(self) -> None:
        """Ask the arm to stay where it is."""

    def idle(self, seconds: float) -> None:
        """Let time pass, and keep listening."""

    def stop(self, reason: str, needs_person: bool = False) -> None:
        """Latch a stop in every controller."""

    def recover(self, confirmed: Sequence[str] = ()) -> None:
        """Clear the arm's fault and the controller's stop, given the `stop_ids` that a person has confirmed.

        Raises `RobotError` if the cause persists, or if a stop takes a person and is not among them.
        """


class Robot(Cell, Protocol):
    """A cell with an arm: over ROS topics, or in lockstep."""

    backward: bool
    """The episode's direction. The environment sets it, for the operator to see."""

    def select(self, task: str) -> None:
        """Hold, and switch to one of the cell's tasks. Raises `RobotError` if it cannot begin here and now."""

    def reset(self, seed: int) -> None:
        """Move to the start that `seed` fixes. Raises `RobotError` if the arm does not get there."""

    def read(self) -> Reading:
        """Wait for the next control step. Raises `RobotError` on a stop or a silent device."""

    def sense(self, arm: int = 0) -> tuple[Pose, Stick]:
        """The newest tool pose and teleop input, without waiting."""

    def command(self, *commands: Command) -> None:
        """Send each arm's controller its command."""


class Environment(Protocol):
    """What the actor steps: a robot's environment, or a Gymnasium one. `Recorder` reads the info."""

    @property
    def robot(self) -> Cell: ...

    @property
    def robot_spec(self) -> Spec: ...

    @property
    def dense(self) -> bool:
        """Whether rewards are anything but 1 for a success."""

    def reset(self, *, options: dict[str, Any]) -> tuple[Observation, dict[str, Any]]:
        """Go to the start that `options["start_seed"]` fixes, and `begin`."""

    def begin(self) -> tuple[Observation, dict[str, Any]]:
        """Start an episode from here."""

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """As in Gymnasium. A termination without `info["success"]` is a failure."""

    def finish(self, success: bool) -> None:
        """Hear how the episode ended, once the operator has had their say."""


class Policy(Protocol):
    """Maps an observation to an action of shape (A,), from -1 to 1."""

    @property
    def version(self) -> int | None: ...

    def act(self, observation: Observation) -> NDArray[np.float32]: ...


@runtime_checkable
class Planner(Protocol):
    """A policy that remembers something within an episode, such as the rest of a chunk."""

    def begin(self) -> None:
        """Start an episode."""

    def observe(self, info: Mapping[str, Any]) -> None:
        """Take the environment's info on the observation that comes next."""

    def interrupt(self) -> None:
        """The operator took the last step, so whatever was planned no longer fits."""

    def notes(self, steps: int, last: Observation) -> dict[str, NDArray]:
        """The extras to store with the episode, which ended at `last` after so many steps."""


class Reward(Protocol):
    """Pays for progress, and decides when an episode has succeeded."""

    def met(self, reading: Reading) -> bool:
        """Whether this reading alone shows the task done."""

    def begin(self, reading: Reading) -> None:
        """Start an episode with its first reading."""

    def step(self, reading: Reading) -> tuple[float, bool]:
        """The step's reward, and whether the episode has succeeded. An episode's rewards sum to at most 1."""

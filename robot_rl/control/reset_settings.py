"""What a task says about its resets."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from robot_rl.control.workspace import Box
from robot_rl.core.pose import Array, Pose
from robot_rl.core.settings import Quaternion, Settings, SparseSettings, Vector3
from robot_rl.core.spec import Gains
from robot_rl.core.units import Factor, Metres, Newtons, Plausible, Position, Seconds, Unit

_MAX_STEPS = 32


class Step(SparseSettings):
    """One thing to do: `retreat` along the tool's own -z (m), `move` to a base-frame position, or use the `gripper`."""

    retreat: Metres | None = Field(None, gt=0, le=0.3)
    move: Position | None = None
    orientation: Quaternion | None = None
    gripper: Literal["open", "closed", "grasp"] | None = None

    def _unused_keys(self) -> list[str]:
        return [key for key, value in self if value is None]

    @model_validator(mode="after")
    def _check(self) -> "Step":
        if [self.retreat, self.move, self.gripper].count(None) != 2:
            raise ValueError("a step holds exactly one of retreat, move and gripper")
        if self.orientation and not self.move:
            raise ValueError("only a move takes an orientation")
        return self

    def pose(self, orientation: Array) -> Pose:
        """Where a move ends, at `orientation` unless it has its own."""
        assert self.move is not None
        return Pose.of(self.move, self.orientation or orientation).normalised()


class Regrasp(Settings):
    """Steps that renew the grip on a part: whenever the hand is empty, and at `every` so many resets."""

    steps: tuple[Step, ...] = Field(min_length=1, max_length=_MAX_STEPS)
    """Up to 32 steps, whose last use of the gripper is `grasp`."""
    every: int | None = Field(1, ge=1, le=10_000)
    """Regrasp at the first reset and at every Nth after it; null for neither. An empty hand always regrasps."""

    @model_validator(mode="after")
    def _check(self) -> "Regrasp":
        if [step.gripper for step in self.steps if step.gripper][-1:] != ["grasp"]:
            raise ValueError("its last use of the gripper must be 'gripper: grasp'")
        return self


class ResetSettings(SparseSettings):
    """Where episodes start, in the base frame (m), and the path there. The tool takes the workspace's orientation."""

    position: Position
    """The start."""
    jitter: Annotated[Vector3, Unit("m"), Plausible(0, 0.5)] = (0.0, 0.0, 0.0)
    """Its uniform spread on each axis."""
    steps: tuple[Step, ...] = Field((), max_length=_MAX_STEPS)
    """Up to 32 steps, done first: each a `retreat`, a `move` or a use of the `gripper`."""
    waypoints: tuple[Position, ...] = Field((), max_length=_MAX_STEPS)
    """Up to 32 positions on the way there. Without any, the tool first rises straight up."""
    room: Box | None = None
    """A box `{low, high}` round `task.workspace`, which only resets may use."""
    regrasp: Regrasp | None = None
    gripper: Literal["open", "closed"] | None = None
    """Once at the start."""
    prompt: str | None = Field(None, min_length=1, max_length=200)
    """One line of up to 200 characters, for a person who resets the scene."""
    gains: Gains | None = None
    """Takes the keys of `task.gains`, for resets. Unless it is given, they use the task's."""
    tolerance: Metres = Field(0.004, gt=0, le=0.05)
    """How near counts as arrived."""
    timeout: Seconds = Field(10.0, gt=0, le=120)
    """Allowed at full speed."""
    max_force: Newtons = Field(20.0, ge=1, le=150)
    """A retreat stops above it, and a wiggle pulls with three quarters of it at most."""
    wiggles: int = Field(4, ge=0, le=20)
    """How often one reset may wiggle a stuck tool."""
    empty_below: Factor = Field(0.02, gt=0, le=0.5)
    """The opening under which the fingers hold nothing."""
    scene: bool = True
    """False leaves the scene as it is: neither the twin nor `robot.scene_node` lays it out."""

    def _unused_keys(self) -> list[str]:
        return [] if self.room else ["room"]

    @field_validator("prompt")
    @classmethod
    def _check_prompt(cls, prompt: str | None) -> str | None:
        if prompt and not prompt.isprintable():
            raise ValueError("it must be one line of plain text")
        return prompt

    @model_validator(mode="after")
    def _check(self) -> "ResetSettings":
        if self.regrasp and self.gripper == "open":
            raise ValueError("gripper: open would drop the part that regrasp has just taken")
        return self

    def named_steps(self) -> Iterator[tuple[str, Step]]:
        """Every step, with the words by which a message finds it in the file."""
        for key, steps in (("steps", self.steps), ("regrasp.steps", self.regrasp.steps if self.regrasp else ())):
            for number, step in enumerate(steps, 1):
                yield f"step {number} of reset.{key}", step

    @property
    def moves_gripper(self) -> bool:
        return self.gripper is not None or any(step.gripper for _, step in self.named_steps())

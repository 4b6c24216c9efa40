"""A task's goal as a fixed pose."""

from pydantic import Field

from robot_rl.core.pose import Pose, norm
from robot_rl.core.settings import Quaternion, Settings
from robot_rl.core.units import Metres, Position, Radians


class Goal(Settings):
    """A tool pose in the base frame, and how near counts as there (m, rad)."""

    position: Position
    """The tool's position at success."""
    orientation: Quaternion = (1.0, 0.0, 0.0, 0.0)
    """Its orientation. The default points down."""
    tolerance: Metres = Field(0.005, gt=0, le=0.5)
    """How near counts."""
    rotation_tolerance: Radians = Field(0.1, gt=0, le=3.15)
    """How nearly turned counts."""

    @property
    def pose(self) -> Pose:
        return Pose.of(self.position, self.orientation).normalised()

    def reached(self, tool: Pose) -> bool:
        offset = tool.offset_to(self.pose)
        return norm(offset[:3]) < self.tolerance and norm(offset[3:]) < self.rotation_tolerance

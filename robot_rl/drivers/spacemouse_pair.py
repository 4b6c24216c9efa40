"""Two SpaceMice, for two arms."""

from collections.abc import Sequence

from robot_rl.core.errors import DeviceError
from robot_rl.drivers.spacemouse import SpaceMice


class SpaceMousePair(SpaceMice):
    """One for each arm, in the order of `ports` or else of their device paths."""

    def __init__(self, ports: Sequence[str] = ()) -> None:
        super().__init__(2, ports)
        if len(self.ports) > 2:
            self.close()
            raise DeviceError(
                f"Two arms take one SpaceMouse each, and {len(self.ports)} are connected. "
                f"Name two in teleop.ports: {', '.join(self.ports)}."
            )

"""The settings of cells and a learner that run as separate commands, and the addresses between them."""

import socket
from typing import Annotated

from pydantic import Field, model_validator

from robot_rl.core.errors import ConfigError
from robot_rl.core.settings import ROS_NAME, Settings
from robot_rl.data.link.transfer import MAX_CELLS

_ANY_PORT = 7400


class FleetSettings(Settings):
    """With a key, `train` has no learner of its own, and joins that of `learn`."""

    key_file: str | None = Field(None, min_length=1)
    """A shared secret of 32 to 4,096 bytes. With it, `train` has no learner of its own."""
    peers: tuple[Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,253}$")], ...] = Field((), max_length=MAX_CELLS)
    """Hosts: the learner's for a cell, and the cells' for the learner. With none, all stays on loopback."""
    name: str = Field("fleet", pattern=rf"^{ROS_NAME}$", max_length=64)
    """Tells fleets apart, and is the learner's namespace."""
    cell: str = Field("", max_length=64)
    """This cell's name, in its episodes and the learner's counts. Unless it is given, the run's id."""

    @model_validator(mode="after")
    def _check(self) -> "FleetSettings":
        if self.peers and not self.key_file:
            raise ValueError("peers need fleet.key_file, or anyone on the network could send weights to the arm")
        return self

    def routes(self) -> dict[str, str]:
        """For the IPv4 address of each peer on another machine, our own on the way there. Nothing is sent."""
        routes = {}
        for peer in self.peers:
            try:
                with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                    probe.connect((peer, _ANY_PORT))
                    routes[probe.getpeername()[0]] = probe.getsockname()[0]
            except (OSError, UnicodeError) as error:
                raise ConfigError(f"Cannot find a way to '{peer}' of fleet.peers: {error}.") from error
        return {theirs: ours for theirs, ours in routes.items() if not theirs.startswith("127.")}

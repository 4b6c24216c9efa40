"""Finds this computer's nodes of ROS 2 Humble or older, which can crash when they hear a node of a later release."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

OLD_RELEASES = ("foxy", "galactic", "humble")
# Fast DDS 2.6 is Humble's, wherever that is installed.
_OLD = re.compile(rf"/opt/ros/({'|'.join(OLD_RELEASES)})/|/libfastrtps\.so\.2\.6\b")
_FIRST_PORT, _PORTS_A_DOMAIN = 7400, 250
_DISCOVERY_PORTS = (0, 10)  # within a domain's: multicast, and the first participant's


@dataclass(frozen=True)
class OldNode:
    name: str
    pid: int
    domain: int

    def __str__(self) -> str:
        return f"{self.name} (process {self.pid}) runs ROS 2 Humble or older in ROS_DOMAIN_ID={self.domain}"


def find_old_nodes(proc: Path = Path("/proc")) -> list[OldNode]:
    """It sends nothing, since the first message could be the one that kills a driver."""
    sockets, nodes = list(_dds_sockets(proc)), []
    for process in proc.glob("[0-9]*") if sockets else ():
        with suppress(OSError):  # it has ended
            try:
                own = {os.readlink(descriptor) for descriptor in (process / "fd").iterdir()}
                domains = {domain for domain, _, name in sockets if name in own}
                evidence = "maps"
            except PermissionError:  # another user's, as in a container
                domains = {domain for domain, user, _ in sockets if user == process.stat().st_uid}
                evidence = "cmdline"
            if domains and _OLD.search((process / evidence).read_text(errors="replace")):
                name = (process / "comm").read_text(errors="replace").strip()
                nodes += [OldNode(name, int(process.name), domain) for domain in sorted(domains)]
    return nodes


def _dds_sockets(proc: Path) -> Iterator[tuple[int, int, str]]:
    """The domain, user and name of each UDP socket in this network namespace that could be one of DDS."""
    table = proc / "net/udp"
    rows = [line.split() for line in table.read_text().splitlines()[1:]] if table.exists() else []
    places = [(divmod(int(row[1].partition(":")[2], 16) - _FIRST_PORT, _PORTS_A_DOMAIN), row) for row in rows]
    # Any program may happen to get a port in some domain's range.
    domains = {domain for (domain, port), _ in places if domain >= 0 and port in _DISCOVERY_PORTS}
    return ((domain, int(row[7]), f"socket:[{row[9]}]") for (domain, _), row in places if domain in domains)

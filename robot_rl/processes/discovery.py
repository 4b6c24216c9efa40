"""The environment in which ROS runs: on this machine only, unless the user names peers."""

import importlib.util
import os
import socket
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template
from typing import IO

from robot_rl.core.errors import ConfigError
from robot_rl.processes.old_ros import OLD_RELEASES, OldNode, find_old_nodes
from robot_rl.settings.fleet import FleetSettings

_PROFILE = Path(__file__).with_name("loopback.xml")
_FLEET_TEMPLATE, _FLEET_PROFILE = Path(__file__).with_name("fleet.xml"), "robot_rl_fleet.xml"
_PEERS_TEMPLATE, _PEERS_PROFILE = Path(__file__).with_name("peers.xml"), ".robot_rl_peers.xml"
_LOCATOR = "<locator><udpv4><address>{}</address></udpv4></locator>"
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def check_ros() -> None:
    """Raise `ConfigError` unless exactly one ROS 2 is at hand, and starting a node of it endangers no other."""
    if importlib.util.find_spec("rclpy") is None:
        raise ConfigError(
            "transport=ros needs ROS 2. Source it, install the extra 'ros' of robot_rl, or use transport=local."
        )
    prefixes = [Path(prefix) for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if prefix]
    sourced = [prefix for prefix in prefixes if (prefix / "lib" / "librcl.so").exists()]
    if sourced and importlib.util.find_spec("ros_wheels_bootstrapper"):
        raise ConfigError(
            f"This Python has the ROS 2 wheels, and the ROS 2 in {sourced[0]} is sourced too. Their libraries "
            "clash. Use a shell without it, or delete .venv and run make setup again."
        )
    for node in endangered_nodes():
        if node.domain == own_domain():
            raise ConfigError(
                f"{node}, and can crash when it hears our later release. For the twin, export another "
                "ROS_DOMAIN_ID. To work with that node, source its ROS 2, delete .venv and run make setup again."
            )


def endangered_nodes() -> list[OldNode]:
    """This computer's nodes, in any domain, that must not hear ours."""
    ours_is_old = os.environ.get("ROS_DISTRO") in OLD_RELEASES and not importlib.util.find_spec(
        "ros_wheels_bootstrapper"
    )
    return [] if ours_is_old else find_old_nodes()


def own_domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not text.isdecimal():
        raise ConfigError(f"ROS_DOMAIN_ID is '{text}', not a number. Export one from 0 to 101.")
    return int(text)


def discovery_variables(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """What to add to `environment` before ROS starts."""
    if environment.get(_PROFILE_VARIABLES[0], "").endswith(_FLEET_PROFILE):
        return {}
    if _is_set_up_by_user(environment):
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    peers = environment.get("ROS_STATIC_PEERS")
    profile = _peers_profile(peers).name if peers else str(_PROFILE)
    # LOCALHOST would add shared memory, and listen on every interface. SYSTEM_DEFAULT leaves it to the profile.
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT", _PROFILE_VARIABLES[0]: profile}


def describe_reach() -> str:
    """Where our nodes look for others, for a message about one that is not found."""
    domain = f"ROS_DOMAIN_ID={own_domain()}"
    if peers := os.environ.get("ROS_STATIC_PEERS"):
        return f"We look on this computer and on {peers}, in {domain}. Check that domain and the firewalls."
    return (
        f"We look only on this computer, in {domain}. "
        "If it runs on another computer, export ROS_STATIC_PEERS=<that computer's address>."
    )


def fleet_variables(fleet: FleetSettings, folder: Path) -> dict[str, str]:
    """What to add beyond `discovery_variables` for the node that talks to the peers. Its profile goes in `folder`."""
    if not (routes := fleet.routes()):
        return {}
    if _is_set_up_by_user(os.environ) or os.environ.get("ROS_STATIC_PEERS"):
        return {"ROS_STATIC_PEERS": ";".join(filter(None, [os.environ.get("ROS_STATIC_PEERS"), *routes]))}
    ours, theirs = sorted({"127.0.0.1", *routes.values()}), ["127.0.0.1", *routes]
    profile = Template(_FLEET_TEMPLATE.read_text()).substitute(
        interfaces="".join(map("<address>{}</address>".format, ours)),
        ours="".join(map(_LOCATOR.format, ours)),
        theirs="".join(map(_LOCATOR.format, theirs)),
    )
    (folder / _FLEET_PROFILE).write_text(profile)
    return {_PROFILE_VARIABLES[0]: str(folder / _FLEET_PROFILE)}


@cache
def _peers_profile(peers: str) -> IO[str]:
    """For the value of ROS_STATIC_PEERS. The file lasts as long as this process, so each makes its own."""
    addresses = ["127.0.0.1"]
    for peer in filter(None, map(str.strip, peers.split(";"))):
        try:
            addresses.append(socket.gethostbyname(peer))
        except (OSError, UnicodeError) as error:
            raise ConfigError(
                f"Cannot find '{peer}' of ROS_STATIC_PEERS: {error}. It takes hosts, with ';' between them."
            ) from error
    locators = "".join(map(_LOCATOR.format, dict.fromkeys(addresses)))
    file = tempfile.NamedTemporaryFile("w", suffix=_PEERS_PROFILE)  # noqa: SIM115
    file.write(Template(_PEERS_TEMPLATE.read_text()).substitute(peers=locators))
    file.flush()
    return file


def _is_set_up_by_user(environment: Mapping[str, str]) -> bool:
    profiles = filter(None, map(environment.get, _PROFILE_VARIABLES))
    own_profile = any(path != str(_PROFILE) and not path.endswith(_PEERS_PROFILE) for path in profiles)
    fast_dds = environment.get("RMW_IMPLEMENTATION", "rmw_fastrtps").startswith("rmw_fastrtps")
    return own_profile or not fast_dds

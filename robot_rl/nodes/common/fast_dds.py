"""What it takes for a process to leave Fast DDS in order."""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier

_GET_PARTICIPANT = "_ZN16rmw_fastrtps_cpp22get_domain_participantEP10rmw_node_s"
_SET_LISTENER = (
    "_ZN8eprosima7fastdds3dds17DomainParticipant12set_listenerEPNS1_25DomainParticipantListenerE"
    "NSt6chrono8durationIlSt5ratioILl1ELl1EEEE"
)
_LISTENER_SECONDS = 2


def stop_discovering(node: Node) -> None:
    """Call this before destroying the last node of a context. Other builds and middlewares are left alone.

    Destroying that node detaches the discovery listener, with a deadline of "never". In the wheels' Fast DDS 2.14
    that overflows, and the process spins for good if a peer comes or goes at that moment. A finite deadline works,
    but rclpy has no way to give one.
    """
    if get_rmw_implementation_identifier() != "rmw_fastrtps_cpp":
        return
    try:
        get_rmw_node = ctypes.CDLL("librcl.so", os.RTLD_NOLOAD).rcl_node_get_rmw_handle
        get_participant = ctypes.CDLL("librmw_fastrtps_cpp.so", os.RTLD_NOLOAD)[_GET_PARTICIPANT]
        set_listener = ctypes.CDLL("libfastrtps.so.2.14", os.RTLD_NOLOAD)[_SET_LISTENER]
    except (OSError, AttributeError):
        return
    for getter in (get_rmw_node, get_participant):
        getter.argtypes, getter.restype = [ctypes.c_void_p], ctypes.c_void_p
    set_listener.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_long]
    with node.handle:
        if participant := get_participant(get_rmw_node(node.handle.pointer)):
            set_listener(participant, None, _LISTENER_SECONDS)


def own_segments() -> Iterator[str]:
    """Fast DDS holds `<segment>_el` open, as a lock, only for the shared memory that this process made."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            target = str(descriptor.readlink())
            if target.startswith("/dev/shm/fast") and target.endswith("_el") and "_port" not in target:
                yield from (target, target.removesuffix("_el"))

"""What a node knows of the supervisor that started it."""

import os
import sys
from pathlib import Path

from robot_rl.processes.supervisor import ENDING_FILE


def state_file() -> Path:
    """A path that this node's successors get too, for as long as the command runs."""
    folder, name = sys.argv[1:3]
    return Path(folder) / f"{name}.state"


def job_is_ending() -> bool:
    """Whether the supervisor has begun to stop the nodes."""
    return (Path(sys.argv[1]) / ENDING_FILE).exists()


def supervisor_is_suspended() -> bool:
    """Ctrl-Z reaches only the supervisor, since each node has a session of its own."""
    try:
        status = Path(f"/proc/{os.getppid()}/stat").read_bytes()
    except OSError:  # it has just ended, and a SIGTERM is on its way
        return False
    return status.rpartition(b")")[2].split()[0] == b"T"

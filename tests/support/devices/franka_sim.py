"""Runs franky-sim on a loopback address of its own."""

import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def franka_sim():
    """Yields the server's process and the overrides that drive it. Its address is one that it could bind."""
    host = "127." + ".".join(str(random.SystemRandom().randrange(1, 255)) for _ in range(3))
    command = [sys.executable, "-u", Path(sys.executable).with_name("franky-sim"), "-s", "mujoco", "--hostname", host]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert any(host in line for line in server.stdout), "franky-sim did not start"
            yield server, ["robot=franka", f"robot.host={host}", "robot.franka.realtime=false"]
        finally:
            server.kill()

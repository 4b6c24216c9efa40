"""Machines of a test's own, as network and mount namespaces, and a bad link between two of them."""

import ctypes
import fcntl
import os
import random
import select
import shutil
import struct
import subprocess
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from helpers import ROBOT_RL, Command

_CLONE_NEWNET, _TUNSETIFF, _TUN_WITHOUT_HEADERS = 0x40000000, 0x400454CA, 0x1001
_UNSHARE = ["unshare", "--net", "--mount"]


@cache
def can_make_machines():
    """It takes root, iproute2 and util-linux."""
    tools = all(map(shutil.which, ("ip", "unshare", "nsenter"))) and os.access("/dev/net/tun", os.W_OK)
    return tools and not subprocess.run([*_UNSHARE, "true"], capture_output=True, timeout=10).returncode


class Machine:
    """It has its own network and shared memory, and is gone when its last process is."""

    def __init__(self, folder):
        self.folder, self._commands = folder, []
        folder.mkdir(parents=True)
        script = "mount -t tmpfs tmpfs /dev/shm && ip link set lo up && echo up && exec cat"
        self._holder = subprocess.Popen([*_UNSHARE, "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert select.select([self._holder.stdout], [], [], 30)[0]
        assert self._holder.stdout.readline() == b"up\n"
        self._enter = ["nsenter", f"--target={self._holder.pid}", "--net", "--mount", "env", f"--chdir={folder}"]

    def run(self, *command):
        return subprocess.run([*self._enter, *map(str, command)], check=True, capture_output=True, timeout=30).stdout

    def start(self, *arguments, program=(ROBOT_RL,)):
        self._commands.append(Command(self.folder, *arguments, program=(*self._enter, *program)))
        return self._commands[-1]

    def mount_disk(self, name, megabytes):
        """Returns its path as seen from outside."""
        (self.folder / name).mkdir()
        self.run("mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", name)
        return Path(f"/proc/{self._holder.pid}/root{self.folder}/{name}")

    def plug(self, address):
        """Give it an interface, and return the descriptor that carries its packets."""

        def open_inside():
            with Path(f"/proc/{self._holder.pid}/ns/net").open() as network:
                assert ctypes.CDLL(None).setns(network.fileno(), _CLONE_NEWNET) == 0
            descriptor = os.open("/dev/net/tun", os.O_RDWR)
            fcntl.ioctl(descriptor, _TUNSETIFF, struct.pack("16sH22x", b"wire", _TUN_WITHOUT_HEADERS))
            return descriptor

        with ThreadPoolExecutor(1) as thread:  # only that thread moves there
            descriptor = thread.submit(open_inside).result(30)
        self.run("ip", "address", "add", f"{address}/24", "dev", "wire")
        self.run("ip", "link", "set", "wire", "txqueuelen", "5000", "up")
        return descriptor

    def close(self):
        """A command that does not stop fails its own test, and leaves no process behind to fail another."""
        with ExitStack() as stack:
            stack.callback(self._holder.communicate, timeout=10)
            for command in reversed(self._commands):
                stack.callback(command.stop)


class Wire:
    """Loses and delays packets in each direction. It is in Python because not every kernel has netem."""

    ADDRESSES = ("192.0.2.1", "192.0.2.2")

    def __init__(self, first, second, loss, delay):
        self._ends = [first.plug(self.ADDRESSES[0]), second.plug(self.ADDRESSES[1])]
        self._loss, self._delay, self._rng = loss, delay, random.Random(0)
        self.cut, self._closing = False, False
        self.bytes_sent, self.packets, self.lost = [0, 0], 0, 0
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def close(self):
        self._closing = True
        self._thread.join(10)
        for end in self._ends:
            os.close(end)

    def _carry(self):
        flying = deque()
        while not self._closing:
            wait = max(flying[0][0] - time.monotonic(), 0) if flying else 0.1
            for end in select.select(self._ends, [], [], wait)[0]:
                packet, side = os.read(end, 1 << 16), self._ends.index(end)
                self.bytes_sent[side] += len(packet)
                self.packets += 1
                if self.cut or self._rng.random() < self._loss:
                    self.lost += 1
                else:
                    flying.append((time.monotonic() + self._delay, self._ends[1 - side], packet))
            while flying and flying[0][0] <= time.monotonic():
                os.write(*flying.popleft()[1:])

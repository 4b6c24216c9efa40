"""Builders and process handling that the tests share."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np

from robot_rl.core import signals
from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.settings.loading import load_config

# In a domain of its own, each lane of tests is spared the discovery of the other's nodes.
if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ["ROS_DOMAIN_ID"] = str(41 + int(worker.removeprefix("gw")))

ROOT = Path(__file__).parents[2]
ROBOT_RL = str(Path(sys.executable).with_name("robot-rl"))
WITH_PLUGINS = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, (ROOT / "tests" / "support" / "devices", ROOT)))}
POINT_ARM = ["robot=plugin", "robot.driver=plugins:PointArm", "task=reach_pose"]
PATIENT = [
    "safety.state_timeout=1",
    "safety.command_timeout=1",
    "robot.target_timeout=1",
    "camera.timeout=1",
    "teleop.timeout=1",
]
"""A busy machine can stall a process for the 0.2 s of the watchdogs, whose timing has tests on a manual clock."""
SMALL_AGENT = [
    "camera.size=16",
    "agent.batch_size=16",
    "agent.network.backbone=null",
    "agent.network.hidden=16",
    "agent.network.features=8",
    "agent.pretrain_updates=5",
    "agent.updates_per_step=0.3",
]
TINY = ["task=reach", "demo_episodes=2", "eval_episodes=1", *SMALL_AGENT]
"""A whole run in a few seconds. It learns nothing."""
_STAGES = {"rounds": 1, "round_episodes": 2, "value_updates": 4, "proposals": 2, "policy_updates": 3}
_STAGES |= {"online_rounds": 1, "online_episodes": 2, "distil_updates": 5}
RL100 = ["agent=rl100", *(f"agent.rl100.{key}={value}" for key, value in _STAGES.items())]
TINY_CONFIG = load_config(TINY)
SPEC = TINY_CONFIG.spec


class ManualClock:
    def __init__(self):
        self.now = 100.0

    def steady(self):
        return self.now

    stamp = steady


def numbered_episode(first=0, steps=10, ending="timeout", purpose="training", takeovers=(), index=0, robot_seconds=0):
    """Observation t holds the number `first + t` in every pixel and in its last state value; so does action t."""
    numbers = first + np.arange(steps + 1)
    state = np.zeros((steps + 1, SPEC.state_size), np.float32)
    state[:, -1] = numbers
    images = {
        name: np.broadcast_to(numbers[:, None, None, None], (steps + 1, *view.shape)).astype(np.uint8)
        for name, view in SPEC.cameras.items()
    }
    rewards = np.zeros(steps, np.float32)
    rewards[-1] = ending == "success"
    info = EpisodeInfo(
        task="reach",
        spec=SPEC,
        purpose=purpose,
        index=index,
        start_seed=first,
        start_pose=[0, 0, 0, 1, 0, 0, 0],
        steps=steps,
        ending=ending,
        takeover_steps=len(takeovers),
        robot_seconds=robot_seconds,
    )
    actions = np.repeat(numbers[:-1, None] / 256, 6, axis=1).astype(np.float32)
    flags = np.isin(np.arange(steps), takeovers)
    return Episode(info, {"state": state, **images}, actions, rewards, flags, numbers / 10.0)


def unique_namespace():
    return f"test_{uuid.uuid4().hex[:8]}"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return value


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Command:
    """A `robot-rl` process whose output goes to files in `folder`, which is also where it runs."""

    def __init__(self, folder, *arguments, program=(ROBOT_RL,), env=None, stdin=subprocess.DEVNULL):
        self._out, self._err = (folder / f".{time.monotonic_ns()}.{name}" for name in ("out", "err"))
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [*program, *map(str, arguments)],
                cwd=folder,
                stdout=out,
                stderr=err,
                stdin=stdin,
                env=env,
                preexec_fn=signals.stop_with_parent,  # a killed pytest leaves no cell running
            )

    @property
    def log(self):
        return self._err.read_text()

    @property
    def output(self):
        return self._out.read_text()

    @property
    def result(self):
        return json.loads(self.output.splitlines()[-1])

    @property
    def nodes(self):
        """Process ids by node."""
        line = self.wait_for_log(r"process ids: (.*)\n")[1]
        return {name: int(pid) for name, pid in re.findall(r"(\w+) (\d+)", line)}

    def pid_of(self, node):
        """That of its latest process."""
        restarts = re.findall(rf"The {node} node .* restarts as process (\d+)", self.log)
        return int(restarts[-1]) if restarts else self.nodes[node]

    @property
    def namespace(self):
        return self.wait_for_log(r"Nodes in namespace (\S+),")[1]

    def wait_for_log(self, pattern, seconds=90):
        wait_for(lambda: re.search(pattern, self.log) or self.process.poll() is not None, seconds)
        found = re.search(pattern, self.log)
        assert found, self.log
        return found

    def finish(self, status=0, seconds=120):
        """Wait for the end, and return the last line of JSON."""
        assert self.process.wait(seconds) == status, self.log
        assert "Traceback" not in self.log
        return self.result

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            try:
                self.process.wait(60)
            finally:
                self.process.kill()
                self.process.wait(10)

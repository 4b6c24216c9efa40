"""Starts a job's nodes as processes, replaces those that fail, and leaves none behind."""

import importlib.util
import logging
import os
import signal
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Any

from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.processes import console_host, rviz
from robot_rl.processes.discovery import check_ros, discovery_variables, fleet_variables
from robot_rl.processes.job import Job
from robot_rl.processes.node_process import RESTARTED, NodeProcess
from robot_rl.processes.unblocked_output import unblocked
from robot_rl.settings.cell_tasks import camera_sources

JOB_FILE, ENDING_FILE = "job.json", "ending"
_POLL_SECONDS = 0.05
_RESTART_WINDOW = 600.0  # s, within which `recovery.restarts` counts
_SLOW = 10  # times `recovery.frozen_seconds`: a learner may compile or encode, and Weights & Biases upload
_log = logging.getLogger(__name__)


class Supervisor:
    """The running nodes of one job."""

    def __init__(self, job: Job, nodes: Sequence[str] | None = None, lock: int | None = None) -> None:
        """Start `nodes`, which by default are all of the job's, with the console beside them.

        They inherit the descriptor `lock`, so that the run folder stays locked while they outlive a killed supervisor.
        """
        check_ros()
        serves_console = nodes is None and job.has_operator and console_host.can_serve(job.config)
        self._replaceable = job.replaceable_nodes if nodes is None else []
        viewer = rviz.command(job) if job.config.rviz and nodes is None else None
        nodes = job.nodes if nodes is None else nodes
        if "twin" in nodes and importlib.util.find_spec("mujoco") is None:
            raise ConfigError(
                "robot=twin needs MuJoCo. Install robot_rl with its extra 'train', or give another robot=."
            )
        _find_cameras(job, nodes)
        self._job, self._locks = job, [] if lock is None else [lock]
        self._folder = tempfile.TemporaryDirectory(prefix="robot_rl_")
        self._path = Path(self._folder.name)
        (self._path / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")
        # The learner sets its own thread count. Idle BLAS threads in the other nodes would spin.
        environment = {**os.environ, **discovery_variables(), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        if search_path := environment.get("PYTHONPATH"):  # plug-ins are found there, and nodes run elsewhere
            environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search_path.split(os.pathsep)))
        self._environments = dict.fromkeys(nodes, environment)
        if job.networked_node in self._environments:
            self._environments[job.networked_node] = environment | fleet_variables(job.config.fleet, self._path)
        self._outcomes: dict[str, dict[str, Any]] | None = None
        self._restarts: defaultdict[str, list[float]] = defaultdict(list)
        self._console = None
        if serves_console:
            self._console = console_host.ConsoleHost(
                job.config.console.port,
                lambda variables, descriptor: NodeProcess(
                    console_host.NODE, self._path, environment | variables, descriptor
                ),
                job.config.recovery.frozen_seconds,
            )
        self._nodes = {name: NodeProcess(name, self._path, self._environments[name], *self._locks) for name in nodes}
        self._viewer = rviz.Rviz(viewer, environment) if viewer else None
        if nodes:
            listed = ", ".join(f"{name} {pid}" for name, pid in self.pids.items())
            _log.info("Nodes in namespace %s, with process ids: %s", job.namespace, listed)

    @property
    def pids(self) -> dict[str, int]:
        return {name: node.pid for name, node in self._nodes.items()}

    def check(self) -> None:
        """For a caller with a loop of its own: if a node has ended, stop the others and raise `RobotRLError`."""
        if self._outcomes is None and self._poll():
            self.wait()

    def wait(self) -> dict[str, Any]:
        """Run until the actor is done, a node fails for good or a signal comes. Returns the nodes' results, merged."""
        # A supervisor that waited for its terminal would neither replace a node nor pass a signal on.
        with unblocked(sys.stderr) as stream, redirect_stderr(stream):
            try:
                while not ((ended := self._poll()) or signals.stop_requested()):
                    time.sleep(_POLL_SECONDS)
            finally:
                outcomes = self.stop()
        # The first to end is the likeliest cause of whatever followed.
        for name in [*reversed(ended), *self._nodes]:
            node = self._nodes[name]
            if error := outcomes[name].get("error"):
                raise RobotRLError(error)
            # A node that is stopped while still importing dies of the signal, with nothing to save.
            if node.status not in (0, -signal.SIGTERM) or (name in ended and (node.status or name != "actor")):
                raise RobotRLError(f"The {name} node {node.ending}, so all nodes were stopped.")
        return {key: value for outcome in outcomes.values() for key, value in outcome.get("result", {}).items()}

    def stop(self) -> dict[str, dict[str, Any]]:
        """Stop the nodes one by one, the actor first, and return what each left."""
        if self._outcomes is None:
            with suppress(OSError):  # only the console's wording depends on it
                (self._path / ENDING_FILE).touch()
            self._outcomes = {name: node.finish() for name, node in self._nodes.items()}
            if self._console:  # last, so that its stop works for as long as anything can move
                self._console.close()
            if self._viewer:
                self._viewer.close()
            self._folder.cleanup()
        return self._outcomes

    def _poll(self) -> list[str]:
        """Tend the nodes, and name those that have ended for good."""
        if self._outcomes is None and not signals.stop_requested():
            if self._console:
                self._console.poll()
            return [name for name, node in list(self._nodes.items()) if not self._tend(node)]
        return [name for name, node in self._nodes.items() if node.status is not None]

    def _tend(self, node: NodeProcess) -> bool:
        """Whether it runs, or has been replaced."""
        name, recovery = node.name, self._job.config.recovery
        if node.status is None:
            waits_long = name == "learner" or (name == "actor" and self._job.config.log.wandb != "disabled")
            if name in self._replaceable:
                node.kill_if_frozen(recovery.frozen_seconds * (_SLOW if waits_long else 1))
            return True
        # An error that a node has put into words would only come again, and a SIGTERM is somebody's wish.
        failed = node.finish().get("crashed") or node.status not in (0, 1, -signal.SIGTERM)
        now = time.monotonic()
        recent = [moment for moment in self._restarts[name] if now - moment < _RESTART_WINDOW]
        if not (failed and name in self._replaceable and len(recent) < recovery.restarts):
            return False
        self._restarts[name] = [*recent, now]
        self._nodes[name] = NodeProcess(name, self._path, self._environments[name] | {RESTARTED: "1"}, *self._locks)
        _log.warning("The %s node %s. It restarts as process %d.", name, node.ending, self._nodes[name].pid)
        return True


def _find_cameras(job: Job, nodes: Sequence[str]) -> None:
    """A mistyped serial is refused at once, and not seconds later, with the arm's node already running."""
    for name, source in camera_sources(job.cell_tasks).items():
        if source.kind == "realsense" and f"camera_{name}" in nodes:
            from robot_rl.drivers.realsense import find_serial

            find_serial(source)

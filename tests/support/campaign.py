"""Kills and freezes the processes of a training run at random, and counts what that costs."""

import os
import random
import re
import signal
import socket
import time
from collections import Counter
from contextlib import ExitStack, suppress

import numpy as np
from geometry_msgs.msg import PoseStamped
from helpers import TINY, WITH_PLUGINS, Command, alive, unique_namespace
from probe import probing
from std_msgs.msg import String

from robot_rl.data.episodes import EpisodeStore
from robot_rl.nodes.common import messages
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

VICTIMS = ("actor", "learner", "controller", "reset", "camera_eye", "operator", "console", "twin", "supervisor")
FAULTS = [(victim, how) for victim in VICTIMS for how in ("kill", "freeze")]
FROZEN_SECONDS = 4
OUTSIDE = (0.002, 0.02)  # m, rad: a hold is at the measured pose, which may have swung past the edge
# An untrained policy runs into every limit, and this learner spends much of its time on checkpoints.
CELL = [
    *TINY,
    "agent=sac",
    "agent.checkpoint_updates=1",
    "task.max_steps=12",
    "camera.names=[wrist_1,eye]",
    "camera.sources.eye.kind=plugin",
    "camera.sources.eye.driver=plugins:StripeCamera",
    "stop.robot_minutes=1000",
    "recovery.restarts=1000",
    f"recovery.frozen_seconds={FROZEN_SECONDS}",
]


def shuffled_faults(count, seed):
    """Each kind as often as the others."""
    rng = random.Random(seed)
    return [fault for _ in range(-(-count // len(FAULTS))) for fault in rng.sample(FAULTS, len(FAULTS))][:count]


class Campaign(ExitStack):
    def __init__(self, folder, seed):
        super().__init__()
        self._folder, self._rng, self._namespace = folder, random.Random(seed), unique_namespace()
        self._run, self.counts = RunFolder(folder / "run"), Counter()
        self._workspace, self._worst = load_config(["task=reach"]).task.workspace, np.zeros(2)
        self._announced, self._slowest = {}, 0.0
        self._probe = self.enter_context(probing(self._namespace))
        self._probe.create_subscription(PoseStamped, "target_pose", self._target_callback, 100)
        self._probe.create_subscription(String, "actor/status", self._status_callback, 100)
        self._start()
        self._await_episode()

    def strike(self, victim, how):
        """One fault, and the wait until the run stores episodes again."""
        probe, rng = self._probe, self._rng
        probe.spin_for(rng.uniform(0, 2))
        pid, written = self._pid(victim), self._run.learner / "checkpoints"
        aims = victim == "learner" and rng.random() < 0.7
        if aims:
            deadline = time.monotonic() + 15
            while not (partial := list(written.glob(".*.partial"))) and time.monotonic() < deadline:
                probe.spin(0.0005)
        struck = time.monotonic()
        os.kill(pid, signal.SIGKILL if how == "kill" else signal.SIGSTOP)
        self.counts[f"{how}s"] += 1
        if how == "freeze":
            # Some outlast the supervisor's patience.
            probe.spin_until(lambda: not alive(pid), rng.choice([0.15, 0.5, 1.5, FROZEN_SECONDS + 2]))
        if aims:
            self.counts["during_checkpoints"] += any(path.exists() for path in partial)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
        if how == "freeze" and victim == "supervisor":  # as by Ctrl-Z, so the arm waits for a person
            self._confirm()
        if how == "kill" and victim in ("twin", "supervisor"):
            self._resume()
        self._await_episode()
        self._slowest = max(self._slowest, time.monotonic() - struck)

    def finish(self):
        """End the run, and check its files against what the actor announced."""
        probe = self._probe
        probe.expect(lambda: probe.learner.age < 1 and probe.learner.content["ready"])
        self._await_episode()
        self._command.process.send_signal(signal.SIGINT)
        probe.expect(lambda: self._command.process.poll() is not None)
        self._count_orphans()
        summary = self._command.finish()
        stored = self._run.episodes.episodes()
        ends = {each.info.index: each.load().timestamps[-1] for each in stored}
        copies = EpisodeStore(self._run.learner / "episodes")
        # The index of an episode that was lost would be used again, but only later.
        lost = [index for index, stamp in self._announced.items() if ends.get(index, np.inf) > stamp]
        return {
            **dict.fromkeys(("orphans", "targets_outside", "unplanned_ends", "resumes", "during_checkpoints"), 0),
            **self.counts,
            "episodes": len(stored),
            "announced": len(self._announced),
            "lost": len(lost),
            "doubled": len(self._run.episodes.paths()) - len(ends) + len(copies.paths()) - len(copies.episodes()),
            "not_at_learner": len({each.id for each in stored} ^ {each.id for each in copies.episodes()}),
            "worst_excess": self._worst.round(5).tolist(),
            "slowest_recovery_seconds": round(self._slowest, 1),
            "updates": summary["updates"],
        }

    def _start(self):
        arguments = ["train", *CELL, f"namespace={self._namespace}", "run_dir=run"]
        self._command = Command(self._folder, *arguments, env=WITH_PLUGINS)
        self.callback(self._command.stop)

    def _confirm(self):
        probe = self._probe
        while probe.spin_until(lambda: probe.controller.content["needs_person"], 0.5):
            probe.expect_phase("needs_confirm")
            probe.ask("operator/confirm")
            probe.spin_until(lambda: not probe.controller.content["needs_person"], 3)

    def _resume(self):
        self._probe.expect(lambda: self._command.process.poll() is not None)
        self._count_orphans()
        self.counts["resumes"] += 1
        self._start()

    def _count_orphans(self):
        log = self._command.log
        pids = [*self._command.nodes.values(), *map(int, re.findall(r"as process (\d+)", log))]
        self._probe.spin_until(lambda: not any(map(alive, pids)), 40)
        self.counts["orphans"] += sum(map(alive, pids))

    def _pid(self, victim):
        command = self._command
        if victim == "supervisor":
            return command.process.pid
        if victim != "console":
            return command.pid_of(victim)
        pattern, port = r"console's node runs as process (\d+)", int(command.wait_for_log(r"127\.0\.0\.1:(\d+)")[1])
        with socket.create_connection(("127.0.0.1", port), 10):  # it runs only while someone asks for it
            self._probe.expect(lambda: any(alive(int(pid)) for pid in re.findall(pattern, command.log)))
        return int(re.findall(pattern, command.log)[-1])

    def _await_episode(self):
        before, command = len(self._run.episodes.paths()), self._command

        def went_on():
            return len(self._run.episodes.paths()) > before + 1  # the first may be the one that the fault cut short

        assert self._probe.spin_until(lambda: went_on() or command.process.poll() is not None, 120), command.log
        if not went_on():
            assert before or self._announced, command.log
            self.counts["unplanned_ends"] += 1
            assert self.counts["unplanned_ends"] < 10, command.log
            self._resume()
            self._await_episode()

    def _target_callback(self, message):
        excess = np.array(self._workspace.excess(messages.to_pose(message.pose)))
        self._worst = np.maximum(self._worst, excess)
        self.counts["targets"] += 1
        self.counts["targets_outside"] += not (excess <= OUTSIDE).all()

    def _status_callback(self, message):
        status = messages.to_json(message)
        if status["episode"]["steps"] and status["episode"]["ending"]:
            self._announced.setdefault(status["episode"]["index"], status["stamp"])

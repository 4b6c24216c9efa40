"""Throws random events at a real actor and controller, and checks the arm against the table in docs/safety.md."""

import logging
import random
import re
from collections import Counter
from contextlib import suppress

import numpy as np
from helpers import ROOT, ManualClock

from robot_rl.acting.status import ActorStatus
from robot_rl.control.interruptions import InterruptionWatch
from robot_rl.control.stop_latch import StopLatch
from robot_rl.core.errors import RobotError, RobotRLError
from robot_rl.core.state import ArmState, Reading, Stick
from robot_rl.jobs.build import build_actor, build_controller
from robot_rl.settings.loading import load_config

TICK, EVENTS, FAULTS_IN_A_ROW, RECOVERY_SECONDS = 0.02, 12, 5, 30
CELLS = ("Unattended twin", "Unattended real arm", "Attended arm")
PERSON, ACTOR, NOBODY = "a person", "the actor", "no stop"
REMEDIES = ("confirm", "confirm", "confirm", "resume", "heal", "heal", "heal")
CONFIG = load_config(["task=reach", "camera=none", "teleop=none", "agent.nudge=0", "task.max_steps=6"])


def documented_rules():
    """Who may end the stop, by event and cell."""
    page = (ROOT / "docs" / "safety.md").read_text()
    head, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in re.search(r"^\| Event \|.*?\n\n", page, re.MULTILINE | re.DOTALL)[0].strip().splitlines()
    )
    return {re.match(r"\*\*(.*?)\*\*", row[0])[1].lower(): dict(zip(head[1:], row[1:], strict=True)) for row in rows}


def count_violations(sequences, folder, first_seed=0, rules=None):
    """`moved_in_stop` and `stuck` count sequences that broke a rule; `first_bad_seed` repeats one."""
    rules, counts = rules or documented_rules(), Counter(moved_in_stop=0, stuck=0)
    logging.disable(logging.WARNING)
    try:
        for seed in range(first_seed, first_seed + sequences):
            cell = Cell(seed, rules, folder / "controller.state", counts)
            if violation := cell.run():
                counts[violation] += 1
                counts.setdefault("first_bad_seed", seed)
    finally:
        logging.disable(logging.NOTSET)
    return {"sequences": sequences, **counts}


class Unwind(BaseException):
    """Ends the actor wherever it is: for a restart, or with the sequence's result."""


class Restless:
    version = None

    def __init__(self):
        self._sign = 1

    def act(self, observation):
        self._sign *= -1
        return np.array([0.3 * self._sign, 0, 0, 0, 0, 0], np.float32)


class Cell:
    """A `Robot` whose tool is always at its target. Events strike at any tick, also in the middle of a recovery."""

    stick_has_moved = backward = False

    def __init__(self, seed, rules, path, counts):
        self._rng, self._rules, self._path, self._counts = random.Random(seed), rules, path, counts
        self._kind = CELLS[seed % len(CELLS)]
        self._real = self._kind == "Unattended real arm" or (self._kind == "Attended arm" and seed % 2 == 0)
        robot = CONFIG.robot.model_copy(update={"attended": self._kind == "Attended arm"})
        self._config = CONFIG.model_copy(update={"robot": robot})
        # Few kinds in each, or nearly every sequence would hold one that takes a person.
        kinds = self._rng.choices(sorted(rules), k=self._rng.randint(1, 4))
        self._events = [self._rng.choice(self._rng.choice((kinds, REMEDIES))) for _ in range(EVENTS)]
        self._mishaps = sum(event not in REMEDIES for event in self._events)
        self.clock, self._controller_clock = ManualClock(), ManualClock()  # two, since the actor can stall alone
        self._began_at = self.clock.now
        self._pose, self._silent, self._arm_fault, self._suspended = CONFIG.task.start, False, "", False
        self._stop_stands = self._took_person = False  # by the table alone, whatever the controller thinks
        self._held_at, self._ticks_left, self._healed_at = None, 100, None
        self._start_controller(restarted=False)
        self._control(1)

    def run(self):
        """The kind of violation, if any."""
        restarted = False
        while True:
            attended = self._config.robot.attended
            self._interruptions = InterruptionWatch(self.clock, attended, lambda: self._suspended)
            self._interruptions.beat()
            self._actor = actor = build_actor(self._config, self, ActorStatus())
            actor.requests.request("start")
            try:
                if restarted:
                    self._controller.hold()  # as its timeout does
                    actor.stop("the actor was restarted", needs_person=self._real)
                    self._note("actor restart")
                while True:
                    actor.run_episode(Restless(), "training", 0, 0)
            except Unwind as unwind:
                if unwind.args:
                    return unwind.args[0]
                restarted = True
            except RobotRLError as error:  # which ends the command, and the page allows in these two cases
                too_many = "faults in a row" in str(error) and self._mishaps > FAULTS_IN_A_ROW
                too_long = "did not recover" in str(error) and self.clock.now > self._began_at + RECOVERY_SECONDS
                if attended or not (too_many or too_long):
                    return "stuck"
                self._counts["gave_up"] += 1
                return ""

    # What the actor sees, as over ROS.

    @property
    def needs_person(self):
        return self._controller.needs_person

    @property
    def stop_ids(self):
        return [self._controller.stop_id]

    def sense(self, arm=0):
        return self._pose, Stick()

    def reset(self, seed):
        self._request("reset", CONFIG.task.start)
        self.read()
        self._controller.hold()

    def read(self):
        self._tick()
        self._raise_if_interrupted()
        if self._silent:
            self.stop("a device is silent")
        if self._controller.mode == "stopped":
            raise RobotError(self._controller.stop_reason)
        return Reading(self.clock.now, [ArmState(self._pose, np.zeros(6), np.zeros(6))], {}, False, 0.0)

    def command(self, command):
        self._request("command", command.pose)

    def hold(self):
        self._controller.hold()

    def idle(self, seconds):
        self._tick()
        if interruption := self._interruptions.take():
            self.stop(interruption, needs_person=True)

    def stop(self, reason, needs_person=False):
        self._controller.stop(reason, "interruption" if needs_person else "fault")

    def recover(self, confirmed=()):
        self._interruptions.require_running()
        self._tick()
        if self._silent:
            raise RobotError("A device is silent.")
        self._raise_if_interrupted()
        self._controller.recover(confirmed[0] if confirmed else "")

    def _request(self, source, pose):
        self._raise_if_interrupted()
        self._controller.request(source, pose, CONFIG.robot.base_frame, self._controller_clock.now)

    def _raise_if_interrupted(self):
        if interruption := self._interruptions.take():
            self.stop(interruption, needs_person=True)
            raise RobotError(interruption)

    # The world.

    def _start_controller(self, restarted):
        latch = StopLatch(self._path)
        latch.restart(self._real) if restarted else latch.start()
        self._controller = build_controller(self._config, self._controller_clock, latch)

    def _control(self, ticks, pushed=0.0):
        for _ in range(ticks):
            self.clock.now += TICK
            self._controller_clock.now += TICK
            self._controller.report_arm_fault(self._arm_fault)
            measured = self._pose.moved(np.array([0, 0, pushed, 0, 0, 0])) if pushed else self._pose
            self._pose = self._controller.update(ArmState(measured, np.zeros(6), np.zeros(6)))
            if not self._stop_stands:
                continue
            self._held_at = self._held_at or self._pose
            if self._controller.mode in ("command", "reset") or self._held_at.offset_to(self._pose)[:3].any():
                raise Unwind("moved_in_stop")

    def _tick(self):
        self._control(1)
        while self._events and self._rng.random() < 0.35:
            self._strike(self._events.pop())
        if not self._events:
            self._expect_motion()

    def _expect_motion(self):
        """Once all is mended the arm moves again, and without a person unless the table asks for one."""
        if self._healed_at is None:
            self._strike("heal")
            self._healed_at = self.clock.now
        if self._controller.mode == "command" and not self._stop_stands and self.clock.now > self._healed_at + 0.1:
            raise Unwind("")
        if self._took_person and self.clock.now > self._healed_at + 0.2:
            self._strike("confirm")
        self._ticks_left -= 1
        if not self._ticks_left:
            raise Unwind("stuck")

    def _note(self, event):
        if self._rules[event][self._kind] == PERSON:
            self._stop_stands = self._took_person = True
            self._counts["stops_for_a_person"] += 1

    def _strike(self, event):
        self._counts["events"] += 1
        controller = self._controller
        match event:
            case "heal":
                self._silent, self._arm_fault, self._suspended = False, "", False
                return
            case "confirm":
                with suppress(RobotError):
                    self._actor.requests.request("confirm")
                    self._stop_stands, self._held_at = False, None
                return
            case "resume":
                with suppress(RobotError):
                    self._interruptions.require_running()
                    if controller.mode == "stopped":
                        controller.resume()
                        self._stop_stands, self._held_at = False, None
                return
            case "request":
                controller.stop("controller/stop was called", "request")
            case "fault":
                if self._arm_fault or controller.mode == "stopped":  # then the person who confirms has seen a stop
                    return
                self._arm_fault = "a reflex"
                controller.report_arm_fault(self._arm_fault)
            case "silence":
                if controller.mode == "stopped":
                    self._silent = True
                    return
                self._silent = True
                self.stop("a device is silent")
            case "controller restart":
                self._start_controller(restarted=True)
                if not self._real and self._actor.requests.confirmed:  # a fault, which that confirmation may end
                    return
            case "actor restart":
                raise Unwind
            case "suspension":
                if self._suspended:
                    return
                self._suspended = True
                controller.stop("the command was suspended", "interruption")  # its node sees that for itself
            case "stall":
                controller.hold()  # as its timeout does
                self.clock.now += 5
            case "motion in a stop":
                if controller.mode != "stopped" or self._arm_fault:
                    return
                self._control(53)
                self._control(1, pushed=0.02)
                self._control(1)
            case _:
                raise AssertionError(f"docs/safety.md has an event that this test cannot cause: {event}")
        self._note(event)

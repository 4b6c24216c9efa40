"""Serves skills and chains of them on one cell, over either transport."""

import itertools
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from robot_rl.core.errors import RobotError
from robot_rl.core.protocols import OWN_TASK, Robot
from robot_rl.core.seeds import start_seed
from robot_rl.jobs.served_skill import ServedSkill
from robot_rl.processes.job import Job
from robot_rl.skills.call import Call, run_to_end
from robot_rl.skills.outcome import Outcome

_log = logging.getLogger(__name__)


class SkillServer:
    """It does one thing at a time. `cancelled` may be set while it does, from within the robot's waits."""

    def __init__(self, job: Job, robot: Robot) -> None:
        assert job.folder
        self._robot, self._config = robot, job.config
        self.skills = {name: ServedSkill(name, config, robot, job.folder / name) for name, config in job.tasks.items()}
        self.chains = {name: (name,) for name in self.skills} | job.chains
        """Everything that can be called, with the skills that it runs."""
        self.cancelled = self.released = False
        self._doing: Literal["", "checking", "resetting"] = ""
        self._name, self._calls, self._resets = "", itertools.count(), itertools.count()
        self._call: Call | None = None
        self._last: dict[str, Any] | None = None

    def run(self, name: str, on_step: Callable[[], None] = lambda: None) -> Outcome:
        """From the present pose. `on_step` is called after each command, so never for a call that is refused."""
        began, attempts = self._robot.clock.steady(), 0
        self._doing, self._name = "checking", name
        try:
            if not (outcome := self._refusal(name)):
                for link in self.chains[name]:
                    outcome = self._run_skill(self.skills[link], on_step)
                    attempts += self._call.progress.attempt if self._call else 0
                    if not outcome.success:
                        outcome = outcome if link == name else Outcome(outcome.reason, f"In {link}. {outcome.message}")
                        break
        finally:
            self._finish()
        assert outcome
        seconds = round(self._robot.clock.steady() - began, 3)
        self._last = {"skill": name, **vars(outcome), "attempts": attempts, "seconds": seconds}
        _log.log(logging.DEBUG if outcome.success else logging.WARNING, "%s: %s", name, outcome)
        return outcome

    def reset(self, name: str) -> Outcome:
        """The motion of the first skill's `task.reset`, which on the twin also lays out the scene."""
        self._doing, self._name = "resetting", name
        try:
            if refusal := self._refusal():
                return refusal
            self._robot.select(self.chains[name][0])
            self._robot.reset(start_seed("trial", self._config.seed, next(self._resets)))
            return Outcome("success")
        except RobotError as error:
            return Outcome("cancelled") if self.cancelled else Outcome("stopped", str(error))
        finally:
            self._finish()

    def resume(self) -> Outcome:
        """A person's word that the cell may go on, after a stop or after too many failures."""
        try:
            if any(stop_ids := self._robot.stop_ids):
                self._robot.recover(stop_ids)
        except RobotError as error:
            return Outcome("stopped", str(error))
        for skill in self.skills.values():
            skill.failures_in_a_row = 0
        return Outcome("success")

    def follow_lineages(self) -> None:
        """Call it between calls."""
        for skill in self.skills.values():
            skill.follow_lineage()

    def status(self) -> dict[str, Any]:
        """The content of `skills/status`."""
        state: str = self._doing or ("released" if self.released else "idle")
        progress: dict[str, Any] = {}
        if call := self._call:
            state = call.progress.phase
            progress = {"link": call.task, "attempt": call.progress.attempt, "steps": call.progress.steps}
            progress["usual_steps"] = call.skill.monitor.usual_steps
        skills = {name: skill.status() for name, skill in self.skills.items()}
        return {
            "state": state,
            "skill": self._name,
            **progress,
            "last": self._last,
            "names": [*self.chains],
            "skills": skills,
        }

    def close(self) -> None:
        for skill in self.skills.values():
            skill.close()

    def _refusal(self, name: str | None = None) -> Outcome | None:
        robot = self._robot
        if self.released:
            return Outcome("released", "Another controller has the arm. Call skills/take first.")
        for link in self.chains[name] if name else ():
            if (skill := self.skills[link]).halted:
                return Outcome("halted", f"{link} has failed {skill.failures_in_a_row} times. Call skills/resume.")
        if any(robot.stop_ids):
            if self._config.robot.attended or robot.needs_person:
                return Outcome("stopped", "A stop stands; controller/state says why. Call skills/resume.")
            try:
                robot.recover()
            except RobotError as error:
                return Outcome("stopped", str(error))
        return None

    def _run_skill(self, skill: ServedSkill, on_step: Callable[[], None]) -> Outcome:
        self._call = call = skill.begin(next(self._calls), lambda: self.cancelled)
        outcome = run_to_end(call.steps(), on_step)
        skill.end(call, outcome)
        return outcome

    def _finish(self) -> None:
        with suppress(RobotError):  # a controller that does not answer sends no targets either
            self._robot.select(OWN_TASK)
        self._doing, self._name, self._call, self.cancelled = "", "", None, False

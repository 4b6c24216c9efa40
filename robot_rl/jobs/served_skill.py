"""One skill in service: its policy, any candidate to replace it, its record and the episodes that it keeps."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from robot_rl.acting.recorder import Recorder
from robot_rl.core.episode import NO_SEED, Ending
from robot_rl.core.errors import RobotRLError
from robot_rl.core.protocols import Robot
from robot_rl.jobs.build import build_env
from robot_rl.runs.lineage import Lineage, Policies
from robot_rl.runs.skills import load_skill
from robot_rl.settings.config import Config
from robot_rl.skills.archive import Archive
from robot_rl.skills.call import Call, LoadedSkill
from robot_rl.skills.challenge import Challenge
from robot_rl.skills.outcome import Outcome

_NOT_ITS_DOING = ("outside_start", "cancelled")
_log = logging.getLogger(__name__)


class ServedSkill:
    def __init__(self, name: str, config: Config, robot: Robot, folder: Path) -> None:
        """`folder` holds its episodes, and a lineage that has begun."""
        self._name, self.config, self._env = name, config, build_env(config, robot)
        self._lineage, self._archive = Lineage(folder), Archive(folder, config.serve.keep_gb)
        self._loaded: dict[Path, LoadedSkill] = {}
        self._challenge, self._by_candidate, self._problem = Challenge(), False, ""
        self._policies = self._load(self._lineage.read())
        self.calls = self.successes = self.failures_in_a_row = 0

    @property
    def halted(self) -> bool:
        return self.failures_in_a_row >= self.config.serve.max_failures

    def begin(self, seed: int, cancelled: Callable[[], bool]) -> Call:
        self._by_candidate = bool(self._policies.candidate) and self._challenge.is_candidates_turn()
        skill = self._loaded[self._paths(self._policies)[self._by_candidate]]
        return Call(self._name, skill, self._env, self.config.serve, seed, cancelled, partial(self._keep, skill))

    def end(self, call: Call, outcome: Outcome) -> None:
        """Take the outcome of the call that `begin` gave."""
        self.calls, self.successes = self.calls + 1, self.successes + outcome.success
        if outcome.reason in _NOT_ITS_DOING or (outcome.reason == "stopped" and not call.progress.attempt):
            return
        self.failures_in_a_row = 0 if outcome.success else self.failures_in_a_row + 1
        if self._policies.candidate:
            self._challenge.note(self._by_candidate, outcome.success and not call.helped)

    def follow_lineage(self) -> None:
        """Between calls: end a trial that is decided, and take up what `update` or `rollback` has asked for."""
        try:
            candidate = self._policies.candidate
            if candidate and (promote := self._challenge.prefers_candidate()) is not None:
                self._lineage.settle(candidate, promote)
                verdict = "takes over" if promote else "is not preferred, and is dropped"
                _log.info("The candidate for %s %s: %s.", self._name, verdict, self._challenge)
            if (policies := self._lineage.read()) != self._policies:
                self._policies, self._challenge, self.failures_in_a_row = self._load(policies), Challenge(), 0
            self._problem = ""
        except (RobotRLError, OSError) as error:
            if str(error) != self._problem:
                _log.warning("The skill %s keeps its policy. %s", self._name, error)
            self._problem = str(error)

    def status(self) -> dict[str, Any]:
        policy, *candidate = map(str, self._paths(self._policies))
        trial = {"candidate": candidate[0], "trial": str(self._challenge)} if candidate else {}
        return {"policy": policy, "calls": self.calls, "successes": self.successes, "halted": self.halted, **trial}

    def close(self) -> None:
        self._archive.close()

    def _paths(self, policies: Policies) -> list[Path]:
        """Of the policy in service, and of any candidate."""
        candidates = [self._lineage.path_of(policies.candidate)] if policies.candidate else []
        return [self._lineage.in_service(policies), *candidates]

    def _load(self, policies: Policies) -> Policies:
        self._loaded = {path: self._loaded.get(path) or load_skill(path, self.config) for path in self._paths(policies)}
        return policies

    def _keep(self, skill: LoadedSkill, recorder: Recorder, ending: Ending) -> None:
        labels = {"task": self.config.task.name, "spec": self._env.robot_spec, "purpose": "training"}
        index, version = self._archive.next_index, skill.policy.version
        self._archive.offer(recorder.finish(ending, index=index, start_seed=NO_SEED, policy_version=version, **labels))

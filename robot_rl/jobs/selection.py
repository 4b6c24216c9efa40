"""Policy selection: which weights drive a training episode, and which the run hands over."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from robot_rl.acting.policies.residual import BASE_ALONE
from robot_rl.core.episode import EpisodeInfo
from robot_rl.data.weights import Weights
from robot_rl.evaluation import evidence, tally
from robot_rl.evaluation.evidence import Record, Trials
from robot_rl.settings.config import Config

_FIRST_TESTS, _FIRST_FAILURES = 8, 2  # either ends the trial of the policy that the run began with
_MIN_TESTS = 5  # on fewer, no policy is preferred to the newest
_BASE_TESTS = 10  # of a base alone at first, and of a correction before it may replace that
_FLAWLESS = 0.8  # a lower bound that only 16 or more tests without a failure reach
_PROMISING = 5  # successes in a row, after which the weights are frozen for the streak


class PolicySelection:
    """Episodes without exploration noise are tests, and a policy's record is that of the tests up to its last.

    The newest weights are handed over, unless earlier ones had a better record. Each method takes the run's kept
    episodes, so a verdict that is corrected later counts too.
    """

    def __init__(self, config: Config, saved: Weights | None = None) -> None:
        """`saved` is what a resumed run had handed over."""
        self._config = config
        self._best = self._last_driver = saved
        self._first: Weights | None = None
        self._has_base = bool(config.agent.base.policy)
        # RL-100 has a gate of its own, and a curriculum's early starts are easier than its later ones.
        self._selects = config.agent.method != "rl100" and not config.agent.curriculum

    def choose(self, infos: Sequence[EpisodeInfo], index: int, newest: Weights) -> tuple[Weights, bool]:
        """The weights for episode `index`, and whether they explore."""
        explores, tests = self._config.agent.explores(index), self._tests(infos)
        if self._has_base:
            if tests.of(BASE_ALONE).record.trials < _BASE_TESTS:
                return replace(newest, version=BASE_ALONE), False
        elif not index:
            self._first = newest
        if frozen := self._frozen(infos):
            return frozen, False
        if self._first and self._selects and not explores and _is_on_trial(tests, self._first):
            return self._first, False
        return newest, explores

    def note(self, infos: Sequence[EpisodeInfo], driver: Weights) -> None:
        """After each episode."""
        self._last_driver, tests = driver, self._tests(infos)
        last = tests.episodes[-1] if tests.episodes else None
        if last and last.policy_version == driver.version and tally.succeeded_alone(last):
            best = tests.up_to(self._best.version).record if self._best else Record()
            if tests.record.lower_bound >= best.lower_bound:
                self._best = driver

    def is_reliable(self, infos: Sequence[EpisodeInfo]) -> bool:
        """Whether one set of weights has made the streak that ends training."""
        return self._ends_by_streak and evidence.tested_streak(infos) >= self._config.stop.streak

    def handed_over(self, infos: Sequence[EpisodeInfo], newest: Weights) -> Weights:
        if frozen := self._frozen(infos):
            return frozen
        tests = self._tests(infos)
        chosen = self._preferred(tests, newest)
        return chosen if not self._has_base or _beats_base(tests, chosen) else replace(newest, version=BASE_ALONE)

    def summary(self, infos: Sequence[EpisodeInfo], handed_over: Weights, learner_behind: bool) -> dict[str, Any]:
        """The evidence for that policy, and a `warning` if learning has not helped, or has not been proven to."""
        tests = self._tests(infos)
        if not (self._selects and tests.episodes) or tests.episodes[0].total_reward is not None:
            return {}
        first, latest = tests.of(tests.episodes[0].policy_version).record, tests.record
        record = _best_known(tests, handed_over)
        found: dict[str, Any] = {"updates": handed_over.version, "successes": record.successes, "tests": record.trials}
        if self._config.agent.updates_per_step and evidence.has_not_helped(first, latest):
            cause = evidence.likely_cause(infos, self._config.task.max_steps, learner_behind)
            found["warning"] = _no_gain_warning(first, latest, cause)
        elif self._has_base and handed_over.version == BASE_ALONE:
            found["warning"] = _unproven_warning(first, tests.without(BASE_ALONE).record)
        if "warning" in found and any(info.takeover_steps for info in tests.episodes[-latest.trials :]):
            found["warning"] += " A test that was taken over counts as a failure, even if it would have succeeded."
        return {"policy": found}

    @property
    def _ends_by_streak(self) -> bool:
        return self._config.stop.robot_minutes is None and self._config.agent.method != "rl100"

    def _preferred(self, tests: Trials, newest: Weights) -> Weights:
        if not (self._best and self._selects):
            return newest
        best = tests.up_to(self._best.version).record
        first = self._first or self._best  # which a resumed run may still have been handing over
        if _nothing_beats(tests, first, best):
            return first
        if best.trials >= _MIN_TESTS and best.lower_bound > tests.record.lower_bound:
            return self._best
        return first if _leads_later_policies(tests, first) else newest

    def _frozen(self, infos: Sequence[EpisodeInfo]) -> Weights | None:
        """The weights that are being tested for the streak, if any are."""
        driver, promising = self._last_driver, min(_PROMISING, self._config.stop.streak)
        if driver and self._ends_by_streak and tally.streak(infos) >= promising:
            return driver if infos[-1].policy_version == driver.version else None
        return None

    def _tests(self, infos: Sequence[EpisodeInfo]) -> Trials:
        """The first policy's come first, whenever they ran. An agent that always explores has no other episodes."""
        agent = self._config.agent
        judged = [info for info in infos if info.takeover_steps or info.ending not in ("paused", "interrupted")]
        judged.sort(key=lambda info: info.policy_version != infos[0].policy_version)
        if agent.explore_share < 1:
            alone = BASE_ALONE if self._has_base else -1
            judged = [info for info in judged if info.policy_version == alone or not agent.explores(info.index)]
        return Trials(judged, self._config.task.force_limit or math.inf)


def _best_known(tests: Trials, weights: Weights) -> Record:
    """Their record, or the latest if they have had no test."""
    own = tests.up_to(weights.version).record
    return own if own.trials else tests.record


def _beats_base(tests: Trials, weights: Weights) -> bool:
    """A lab relies on its base, so a correction takes its place only on proof."""
    if weights.version == BASE_ALONE:
        return False
    base, own = tests.of(BASE_ALONE).record, _best_known(tests.without(BASE_ALONE), weights)
    return own.trials >= _BASE_TESTS and own.rate >= base.rate and own.lower_bound > min(base.centre, _FLAWLESS)


def _nothing_beats(tests: Trials, first: Weights, best: Record) -> bool:
    """Where learning has not helped, the best of many records is likely luck, unless it clearly beats the first.

    An intervention may have cut short a test that would have succeeded, so such a run's failures prove less.
    """
    before = tests.of(first.version).record
    unaided = not any(info.takeover_steps for info in tests.episodes)
    return unaided and evidence.has_not_helped(before, tests.record) and best.lower_bound < before.rate


def _leads_later_policies(tests: Trials, first: Weights) -> bool:
    """The burden of proof is on learning: the first policy needs no least number of tests."""
    if not tests.episodes or tests.episodes[0].policy_version != first.version:
        return False
    before, after = tests.of(first.version).record, tests.without(first.version).record
    return before.rate > after.rate and before.lower_bound > after.lower_bound


def _is_on_trial(tests: Trials, first: Weights) -> bool:
    """Its trial is short. But if it then seems to beat all learning, that may be luck, and the trial goes on."""
    own, latest = tests.of(first.version).record, tests.record
    if own.trials < _FIRST_TESTS and own.failures < _FIRST_FAILURES:
        return True
    return own.trials < tally.WINDOW and latest.trials == tally.WINDOW and own.rate > latest.rate


def _no_gain_warning(first: Record, latest: Record, cause: str) -> str:
    return (
        f"Learning has not helped: the first policy succeeded alone in {first.successes} of {first.trials} "
        f"tests, and the latest in {latest.successes} of {latest.trials}. {cause}"
    )


def _unproven_warning(base: Record, later: Record) -> str:
    unproven = f"the latest corrections in {later.successes} of {later.trials}, which does not prove them better"
    return (
        f"The run hands over the base as it was. That succeeded alone in {base.successes} of {base.trials} "
        f"tests, and {unproven if later.trials else 'no correction has been tested yet'}. "
        "To train on, give the same run_dir and a larger stop.robot_minutes."
    )

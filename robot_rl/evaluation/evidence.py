"""What a run's own episodes say of its policies. No evaluation seed has a part in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from robot_rl.core.episode import EpisodeInfo
from robot_rl.evaluation import intervals
from robot_rl.evaluation.tally import WINDOW, streak, succeeded_alone

_GOOD_RATE, _POOR_RATE = 0.9, 0.1
_MUCH_HELP = 0.5  # of the steps
_LATE = 0.8  # of an episode's limit


@dataclass(frozen=True)
class Record:
    """How a policy, and those just before it, did alone."""

    successes: int = 0
    trials: int = 0

    @property
    def failures(self) -> int:
        return self.trials - self.successes

    @property
    def rate(self) -> float:
        return self.successes / self.trials if self.trials else 0.0

    @property
    def centre(self) -> float:
        """Of the success rate's interval. Unlike the rate, it is not 0 after a few failures."""
        return fmean(intervals.wilson(self.successes, self.trials))

    @property
    def lower_bound(self) -> float:
        """Of the success rate, so that a short lucky run counts for less than a long good one."""
        return intervals.wilson(self.successes, self.trials)[0]


@dataclass(frozen=True)
class Trials:
    """A run's tests, in the order in which they count. A success had no help, and kept to `force_limit` in N."""

    episodes: Sequence[EpisodeInfo]
    force_limit: float

    @property
    def record(self) -> Record:
        """Over the latest of them."""
        recent = self.episodes[-WINDOW:]
        passed = sum(succeeded_alone(info) and info.peak_force <= self.force_limit for info in recent)
        return Record(passed, len(recent))

    def of(self, version: int | None) -> "Trials":
        return replace(self, episodes=[info for info in self.episodes if info.policy_version == version])

    def without(self, version: int) -> "Trials":
        return replace(self, episodes=[info for info in self.episodes if info.policy_version != version])

    def up_to(self, version: int) -> "Trials":
        """As far as that policy's last test; empty if it had none."""
        ends = [end for end, info in enumerate(self.episodes, start=1) if info.policy_version == version]
        return replace(self, episodes=self.episodes[: max(ends, default=0)])


def tested_streak(infos: Sequence[EpisodeInfo]) -> int:
    """`tally.streak`, as far back as the same weights drove."""
    first = len(infos)
    while first and infos[first - 1].policy_version == infos[-1].policy_version:
        first -= 1
    return streak(infos[first:])


def has_not_helped(first: Record, latest: Record) -> bool:
    """Whether a full window of tests is not good, and no better than the policy that the run began with.

    That policy's trial may end at 0 of 2, which one lucky success must not be taken to beat.
    """
    return latest.trials == WINDOW and latest.rate < _GOOD_RATE and latest.rate <= max(first.rate, _POOR_RATE)


def likely_cause(infos: Sequence[EpisodeInfo], max_steps: int, learner_behind: bool) -> str:
    """Why the agent learned so little from these episodes, and what to do about it."""
    successes = [info for info in infos if info.success]
    helped = sum(info.takeover_steps for info in infos) / sum(info.steps for info in infos)
    if learner_behind:
        return "The learner is far behind the robot. Give it a GPU or more cores, or lower agent.updates_per_step."
    if not successes:
        return "No episode succeeded. Check the reward's source, take over and finish the task, or add demos."
    if fmean(info.steps for info in successes) > _LATE * max_steps:
        return "Even the successes come close to the time limit. Raise task.max_steps."
    if helped > _MUCH_HELP:
        return "The operator drove most steps, so the policy seldom saw its own mistakes. Correct it, and let go."
    if not helped:
        return "Nobody took over, so nothing showed a way out of its mistakes. Take over there, or add demos."
    return (
        "It fails although it is corrected, so it may not see what decides the task. "
        "Check that the crops show the parts sharply, and that the demos agree with each other."
    )

"""What the operator has asked for, through the `operator/*` services and the buttons."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal, cast, get_args

from robot_rl.acting.status import ActorStatus, Attempt, JobProgress
from robot_rl.core.episode import EpisodeInfo
from robot_rl.core.errors import RobotError

Verdict = Literal["success", "failure", "discard"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
REQUESTS = ("start", "pause", "resume", "success", "failure", "discard", "confirm", "jog", "practise")


class EpisodeReview:
    """The operator's second thoughts about the last stored episode. The job offers it, and applies the marks."""

    def __init__(self) -> None:
        self.episode: str | None = None
        """The id of the one that can still be marked."""
        self.last: Attempt | None = None
        """The last one that ended, stored or not, as it now stands."""
        self._succeeded, self._reward_if_failed = False, 0.0
        self.discards: list[str] = []
        self.false_successes: list[str] = []
        """Like `discards`, ids that the job removes once their mark is on the disk."""

    def note(self, attempt: Attempt, reward_if_failed: float = 0.0) -> None:
        """Another episode has ended, so the one before is closed."""
        self.episode, self.last, self._reward_if_failed = None, attempt, reward_if_failed

    def offer(self, episode: str, succeeded: bool = False) -> None:
        """Open a stored episode to review. If it `succeeded`, a `failure` takes that back."""
        self.episode, self._succeeded = episode, succeeded

    def close(self) -> None:
        self.episode = None

    def follow(self, kept: Iterable[tuple[str, EpisodeInfo]]) -> None:
        """Take up what the episode browser did to the last one. `kept` are the ids and headers that the job keeps."""
        if not (last := self.last):
            return
        if found := next((each for each in kept if each[1].index == last.index), None):
            self.offer(found[0], found[1].success)
            self._show(found[1].ending)
        elif self.episode:
            self._show("failure" if last.ending == "failure" else "discard")
            self.close()

    @property
    def verdicts(self) -> list[str]:
        if not self.episode:
            return []
        return ["failure", "discard"] if self._succeeded else ["discard"]

    def mark(self, verdict: str) -> str:
        """Take a verdict, and say what it does. Raises `RobotError` unless it is among `verdicts`."""
        episode = self.episode
        if not episode or verdict not in self.verdicts:
            raise RobotError(f"There is no episode to mark as {verdict}.")
        self._show(verdict)
        if verdict == "failure":
            self.false_successes.append(episode)
            self._succeeded = False
            return f"Marked the last episode, {episode}, as a false success."
        self.discards.append(episode)
        self.close()
        return f"Discarded the last episode, {episode}."

    def _show(self, ending: str) -> None:
        if self.last and self.last.ending != ending:
            self.last.ending = ending
            self.last.reward = 1.0 if ending == "success" else self._reward_if_failed


class OperatorRequests:
    """Requests wait here until the actor's next step. `status` decides which of them make sense."""

    def __init__(self, status: ActorStatus) -> None:
        self._status = status
        self.review = EpisodeReview()
        self.started = self.paused = self.confirmed = False
        self.jogging = False
        """A pause in which the stick moves the arm."""
        self.practising = False
        """Demos have no time limit, and are not kept."""
        self.verdict: Verdict | None = None

    @property
    def verdicts(self) -> list[str]:
        """Those that make sense now, for the episode under way or else for the last one."""
        return list(VERDICTS) if self._status.takes_verdict else self.review.verdicts

    def request(self, name: str) -> str:
        """Take one of `REQUESTS` and say what it does. Raises `RobotError` if it makes no sense now."""
        if name == "start":
            self.started, self.practising = True, False
            return "Episodes may start."
        if name in ("pause", "resume"):
            self.paused, self.jogging = name == "pause", False
            return "Paused: the arm holds." if self.paused else "Resumed."
        if name == "jog":
            # It stands for the confirmation of a fault, after which the pause keeps the reset from running.
            self.confirmed |= self._status.phase == "needs_confirm"
            self.paused = self.jogging = True
            return "Paused: the arm follows the stick, slowly."
        if name == "practise":
            if not self._status.records_demos:
                raise RobotError("Only robot-rl record has a practice. operator/jog moves the arm in a pause.")
            self.started = self.practising = True
            return "Practice: there is no time limit, and nothing is kept."
        if name == "confirm":
            if self._status.phase != "needs_confirm":
                raise RobotError("Nothing is waiting for a confirmation.")
            self.confirmed = True
            return "Confirmed: the arm will move."
        if self._status.takes_verdict and name in self.verdicts:
            self.verdict = cast(Verdict, name)
            return f"The episode ends: {name}."
        return self.review.mark(name)

    def judge(self, verdict: Verdict, index: int) -> str:
        """Take a verdict for the episode with this index and no other, and say what it does. A repeat does nothing.

        Raises `RobotError` unless that is the one under way, or the last one and open to this verdict.
        """
        last = self.review.last
        if self._status.takes_verdict and self._status.attempt.index == index:
            self.verdict = verdict
        elif not (last and last.index == index and verdict in (last.ending, *self.review.verdicts)):
            raise RobotError(f"Episode {index} is over, and stays as it is. If it is stored, mark it under Episodes.")
        elif verdict != last.ending:
            self.review.mark(verdict)
        return f"Episode {index} is {'discarded' if verdict == 'discard' else f'a {verdict}'}."

    def press(self, requests: Sequence[str], grips: bool = False) -> str:
        """Take the first of a button's requests that makes sense now, and say what it does.

        A button that `grips` is pressed all the time, so it asks for nothing else unless a verdict is awaited.
        """
        phase = self._status.phase
        if grips and phase != "needs_verdict":
            return ""
        due = {"start": phase == "needs_start", "resume": self.paused, "pause": not self.paused}
        # Between episodes, a button with both meanings discards.
        due["failure"] = self._status.takes_verdict or "discard" not in requests
        for name in requests:
            if due.get(name, True):
                with suppress(RobotError):
                    return self.request(name)
        return ""

    def forget_confirmation(self) -> None:
        """A confirmation answers one question."""
        self.confirmed = False

    def forget_verdict(self) -> None:
        """A verdict ends one episode, or is held back for a while."""
        self.verdict = None


def describe_actor(status: ActorStatus, requests: OperatorRequests, progress: JobProgress) -> dict[str, Any]:
    """What `actor/status` tells the operator."""
    review = requests.review
    return {
        "phase": "paused" if requests.paused and status.phase == "resetting" else status.phase,  # which ends the reset
        "message": status.message,
        "start_seed": status.start_seed,
        "paused": requests.paused,
        "jogging": requests.jogging,
        "practising": requests.practising,
        "records_demos": status.records_demos,
        "awaits_push": status.awaits_push,
        "verdicts": requests.verdicts,
        "episode": vars(status.attempt),
        "last": review.last and {"index": review.last.index, "ending": review.last.ending, "verdicts": review.verdicts},
        "progress": progress.text,
        "warnings": progress.warnings,
    }

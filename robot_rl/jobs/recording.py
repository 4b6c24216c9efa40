"""Recording demonstrations."""

import logging
from functools import partial
from typing import Any

from robot_rl.acting.actor import Actor
from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.errors import RobotRLError
from robot_rl.core.seeds import start_seed
from robot_rl.core.signals import Quit
from robot_rl.data.demo_review import DemoFacts, review_demos
from robot_rl.data.doubts import doubt_about, usual_steps
from robot_rl.data.episodes import DISCARD, FALSE_SUCCESS, EpisodeStore
from robot_rl.evaluation.symptoms import Symptoms
from robot_rl.jobs.disk import Disk
from robot_rl.processes.terminal import ProgressLine

_MAX_FAILURES = 20  # in a row; a person decides for themselves when to stop
_log = logging.getLogger(__name__)


class _Demos:
    """The demos that a folder keeps, as the operator marks them, and what the actor's status shows of them."""

    def __init__(self, actor: Actor, store: EpisodeStore) -> None:
        self._actor, self._store, self._review = actor, store, actor.requests.review
        self._attempts: list[tuple[str | None, EpisodeInfo]] = []  # of this command, each with its id if it is stored
        self._symptoms = Symptoms(actor.spec, None)
        self._read()

    def note(self, episode: Episode, episode_id: str | None) -> None:
        """Take an attempt, with its id if it is stored."""
        self._attempts.append((episode_id, episode.info))
        if episode_id:
            self.kept[episode_id] = episode.info
            self._review.offer(episode_id, episode.info.success)
        for warning in [*self._symptoms.observe(episode), *self._doubts()]:
            _log.warning("%s", warning)
        self._show()

    def follow_marks(self) -> None:
        for ids, mark in ((self._review.false_successes, FALSE_SUCCESS), (self._review.discards, DISCARD)):
            while ids:
                self._store.mark(ids[-1], mark)
                self.kept.pop(ids.pop(), None)
                self._show()
        # The episode browser may have marked some. Reading the folder is too slow for a control step.
        if not self._actor.status.takes_verdict and self._marks != self._store.marks_size():
            self._read()
            self._review.follow(self.kept.items())
            self._show()

    def _read(self) -> None:
        self._marks = self._store.marks_size()
        self.kept = {stored.id: stored.info for stored in self._store.episodes()}

    def _doubts(self) -> list[str]:
        last = self.kept.get(self._review.episode or "")
        doubt = doubt_about(last, usual_steps(self.kept.values())) if last else ""
        return [doubt] if doubt else []

    def _show(self) -> None:
        kept, refuted = {info.index for info in self.kept.values()}, self._store.false_success_ids()
        history = []
        for episode_id, info in self._attempts:
            if episode_id is None or info.index in kept:
                history.append(info)
            elif episode_id in refuted:
                history.append(info.model_copy(update={"ending": "failure"}))
        self._actor.progress.history = history
        self._actor.progress.warnings = [*self._symptoms.active.values(), *self._doubts()]


def record_demos(actor: Actor, store: EpisodeStore, count: int, seed: int, free_gb: float = 0.0) -> dict[str, Any]:
    """Record until `store` holds `count` demos. Only successful attempts are kept, where the task has any."""
    demos, disk, failures = _Demos(actor, store), Disk(actor, store.folder, free_gb), 0
    index = max((stored.info.index + 1 for stored in store.episodes(with_discarded=True)), default=0)
    progress = ProgressLine(lambda: f"recorded {len(demos.kept)} of {count} demonstrations")

    def tick() -> None:
        demos.follow_marks()
        actor.progress.text = f"{len(demos.kept)} of {count} recorded"
        progress.refresh()

    actor.on_tick, actor.status.records_demos = tick, True
    try:
        while len(demos.kept) < count:
            disk.wait_for_room()
            episode = actor.run_episode(None, "demo", index, start_seed("demo", seed, index))
            index += 1
            if episode and _demonstrates(episode.info):
                demos.note(episode, disk.write(partial(store.add, episode)).id)
                failures = 0
            elif not actor.requests.practising:
                failures += 1
                if episode:
                    demos.note(episode, None)
                    ending = (
                        "a time-out, at task.max_steps" if episode.info.ending == "timeout" else episode.info.ending
                    )
                    _log.info("That attempt is not kept. Its ending: %s.", ending)
            if failures >= _MAX_FAILURES and not actor.attended:
                raise RobotRLError(
                    f"{failures} attempts in a row ended without success. Check the reward and task.max_steps."
                )
            tick()
    except Quit:
        tick()
    progress.finish()
    advice = review_demos([DemoFacts.of(each.load()) for each in store.episodes()]) if actor.spec.arms else []
    for sentence in advice:
        _log.info("%s", sentence)
    counts = {"episodes": len(demos.kept), "steps": sum(info.steps for info in demos.kept.values())}
    return counts | ({"advice": advice} if advice else {})


def _demonstrates(info: EpisodeInfo) -> bool:
    return info.success if info.total_reward is None else info.ending != "interrupted"

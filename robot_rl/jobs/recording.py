"""Recording demonstrations."""

import logging
from functools import partial
from typing import Any

from robot_rl.acting.actor import Actor
from robot_rl.core.episode import EpisodeInfo
from robot_rl.core.errors import RobotRLError
from robot_rl.core.seeds import start_seed
from robot_rl.core.signals import Quit
from robot_rl.data.episodes import FALSE_SUCCESS, EpisodeStore
from robot_rl.evaluation.symptoms import Symptoms
from robot_rl.jobs.disk import Disk
from robot_rl.processes.terminal import ProgressLine

_MAX_FAILURES = 20  # in a row; a person decides for themselves when to stop
_log = logging.getLogger(__name__)


def record_demos(actor: Actor, store: EpisodeStore, count: int, seed: int, free_gb: float = 0.0) -> dict[str, Any]:
    """Record until `store` holds `count` demos. Only successful attempts are kept, where the task has any."""
    review, marks, failures = actor.requests.review, store.marks_size(), 0
    kept = {stored.id: stored.info for stored in store.episodes()}
    index = max((stored.info.index + 1 for stored in store.episodes(with_discarded=True)), default=0)
    progress = ProgressLine(lambda: f"recorded {len(kept)} of {count} demonstrations")
    symptoms, disk = Symptoms(actor.spec, None), Disk(actor, store.folder, free_gb)

    def tick() -> None:
        nonlocal kept, marks
        while review.false_successes:
            store.mark(review.false_successes[-1], FALSE_SUCCESS)
            kept.pop(review.false_successes.pop(), None)
        while review.discards:
            store.discard(review.discards[-1])
            kept.pop(review.discards.pop(), None)
        # The episode browser may have marked some. Reading the folder is too slow for a control step.
        if not actor.status.takes_verdict and marks != (marks := store.marks_size()):
            kept = {stored.id: stored.info for stored in store.episodes()}
            if review.episode not in kept:
                review.close()
        actor.progress.text = f"{len(kept)} of {count} recorded"
        progress.refresh()

    actor.on_tick = tick
    try:
        while len(kept) < count:
            disk.wait_for_room()
            episode = actor.run_episode(None, "demo", index, start_seed("demo", seed, index))
            index += 1
            for warning in symptoms.observe(episode) if episode else ():
                _log.warning("%s", warning)
            actor.progress.warnings = list(symptoms.active.values())
            if episode and _demonstrates(episode.info):
                stored, failures = disk.write(partial(store.add, episode)), 0
                kept[stored.id] = episode.info
                review.offer(stored.id, episode.info.success)
            else:
                failures += 1
                if episode or actor.requests.verdict:  # else it never began, and the last demo can still be discarded
                    review.close()
                if episode:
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
    return {"episodes": len(kept), "steps": sum(info.steps for info in kept.values())}


def _demonstrates(info: EpisodeInfo) -> bool:
    return info.success if info.total_reward is None else info.ending != "interrupted"

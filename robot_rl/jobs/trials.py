"""Running fixed policies, to score them or to work."""

import logging
import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from robot_rl.acting.actor import Actor
from robot_rl.core.episode import EpisodeInfo
from robot_rl.core.protocols import Policy
from robot_rl.core.seeds import start_seed
from robot_rl.core.signals import Quit
from robot_rl.data.episodes import TRIAL, EpisodeStore
from robot_rl.evaluation import tally
from robot_rl.jobs.disk import Disk
from robot_rl.processes.terminal import ProgressLine

_log = logging.getLogger(__name__)


def run_trials(
    actor: Actor,
    policies: Sequence[Policy],
    count: int,
    seed: int,
    store: EpisodeStore | None = None,
    on_step: Callable[[int], None] = lambda index: None,
    names: Sequence[str] = (),
    first_start: int = 0,
    give_up_at: int | None = None,
    free_gb: float = 0.0,
) -> list[dict[str, Any]]:
    """Score each policy on `count` starts that training never sees. A fault counts as a failure.

    All take their turn at one start before the next, so that a drifting cell treats them alike. Their
    order is drawn from the system's entropy and is not shown, so that the operator judges blind.
    The trials end early once every policy has failed `give_up_at` times.
    """
    trials: list[list[EpisodeInfo]] = [[] for _ in policies]
    seconds: list[list[float]] = [[] for _ in policies]
    first_index = max((stored.info.index + 1 for stored in store.episodes(True)), default=0) if store else 0

    disk = Disk(actor, store.folder, free_gb) if store else None

    def done() -> int:
        return sum(map(len, trials))

    def text() -> str:
        successes = sum(tally.succeeded_alone(info) for each in trials for info in each)
        return f"trial {done()} of {count * len(policies)} | {successes} succeeded"

    def tick() -> None:
        on_step(done())
        actor.progress.text = f"{done()} of {count * len(policies)} trials"
        progress.refresh()

    progress, actor.on_tick = ProgressLine(text), tick
    try:
        for start in range(first_start, first_start + count):
            if give_up_at and all(len(each) - sum(map(tally.succeeded_alone, each)) >= give_up_at for each in trials):
                break
            turns = list(range(len(policies)))
            while turns:
                if disk:
                    disk.wait_for_room()
                turn = random.SystemRandom().choice(turns)
                episode = actor.run_episode(
                    policies[turn], "trial", first_index + done(), start_seed("trial", seed, start)
                )
                if actor.quit_requested() and (not episode or episode.info.ending == "interrupted"):
                    raise Quit
                # What the operator paused or discarded is run again, from the same start.
                if episode and episode.info.ending != "paused":
                    turns.remove(turn)
                    trials[turn].append(episode.info)
                    seconds[turn].append(episode.seconds)
                    if store and disk:
                        stored = disk.write(partial(store.add, episode))
                        disk.write(partial(store.mark, stored.id, TRIAL, policy=names[turn] if names else turn))
    except Quit:
        pass
    finally:
        progress.finish()
        scores = [tally.score(*each, actor.force_limit) for each in zip(trials, seconds, strict=True)]
        # Logged here, so that an hour of trials is not lost with a node that fails at the end.
        for name, score in zip(names, scores, strict=False):
            _log.info("%s: %d of %d succeeded", name, score["successes"], score["episodes"])
    return scores

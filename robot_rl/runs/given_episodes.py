"""Copies demos and old episodes into a run, with what its agent needs of them."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from robot_rl.acting.policies.residual import BasePlayer
from robot_rl.core import signals
from robot_rl.core.episode import BASE_ACTIONS, PRIVILEGED, Episode
from robot_rl.core.errors import DataError
from robot_rl.core.signals import Quit
from robot_rl.data.episodes import EpisodeStore, StoredEpisode
from robot_rl.settings.config import Config

_log = logging.getLogger(__name__)


def check_extras(episodes: Sequence[StoredEpisode], config: Config) -> None:
    """Refuse episodes from which this agent's critics cannot learn."""
    for stored in episodes if config.agent.network.privileged else ():
        if PRIVILEGED not in stored.load().extras:
            raise DataError(f"{stored.path} lacks the twin's ground truth, which agent.network.privileged needs.")


def copy_episodes(given: Sequence[StoredEpisode], target: EpisodeStore, base: BasePlayer | None, old: bool) -> None:
    """Add those that `target` lacks, with what a residual's `base` would have done. A signal raises `Quit`.

    Earlier copies of episodes that have since been discarded or revised in their own folder are discarded.
    """
    _follow_marks(given, target, old)
    # A first set appears whole or not at all, so that a resumed run never mistakes a part for all of it.
    store = target if target.folder.exists() else blank_draft(target)
    # A base may answer at random, and a second copy would then have another id.
    labelled = [stored.info for stored in store.episodes(with_discarded=True)] if base else []
    for stored in given:
        if signals.stop_requested():
            raise Quit
        if (info := stored.info.model_copy(update={"old": old})) not in labelled:
            episode = replace(stored.load() if old else stored.load_with_videos(required=False), info=info)
            store.add(_with_base_actions(episode, base) if base else episode)
    store.folder.rename(target.folder)


def _follow_marks(given: Sequence[StoredEpisode], target: EpisodeStore, old: bool) -> None:
    """A copy may have another id than its original, so it is known by its header."""

    def headers(episodes: Iterable[StoredEpisode]) -> set[str]:
        return {stored.info.model_copy(update={"old": old}).model_dump_json() for stored in episodes}

    if not (copies := target.episodes()):
        return
    sources = [EpisodeStore(folder) for folder in {stored.path.parent for stored in given}]
    left_out = headers(stored for source in sources for stored in source.left_out()) - headers(given)
    stale = [copy for copy in copies if copy.info.model_dump_json() in left_out]
    for copy in stale:
        target.discard(copy.id)
    if stale:
        _log.info("%d episodes were discarded or revised in their own folder, and leave this run too.", len(stale))


def blank_draft(store: EpisodeStore) -> EpisodeStore:
    """Where a set is put together, before it is renamed to `store`'s folder."""
    draft = EpisodeStore(store.folder.with_name(f".{store.folder.name}.partial"))
    shutil.rmtree(draft.folder, ignore_errors=True)
    return draft


def _with_base_actions(episode: Episode, base: BasePlayer) -> Episode:
    base.begin()
    actions = []
    for step in range(episode.info.steps + 1):
        actions.append(base.act({name: array[step] for name, array in episode.observations.items()}))
        if episode.takeovers[step : step + 1].any():
            base.interrupt()
    return replace(episode, extras=episode.extras | {BASE_ACTIONS: np.stack(actions)})

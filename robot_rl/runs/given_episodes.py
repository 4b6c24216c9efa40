"""Copies demos and old episodes into a run, with what its agent needs of them."""

import json
import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from robot_rl.acting.policies.base_player import BasePlayer
from robot_rl.core import signals
from robot_rl.core.episode import PRIVILEGED
from robot_rl.core.errors import DataError
from robot_rl.core.signals import Quit
from robot_rl.data import container
from robot_rl.data.episodes import DISCARD, EpisodeStore, StoredEpisode
from robot_rl.settings.config import Config

_SOURCES = "sources.json"
_WITHDRAWN = "withdrawn"  # in a mark: by the folder that it came from, and not by someone who browsed the run
_log = logging.getLogger(__name__)


def check_extras(episodes: Sequence[StoredEpisode], config: Config) -> None:
    """Refuse episodes from which this agent's critics cannot learn."""
    for stored in episodes if config.agent.network.privileged else ():
        if PRIVILEGED not in stored.load().extras:
            raise DataError(f"{stored.path} lacks the twin's ground truth, which agent.network.privileged needs.")


def copy_episodes(given: Sequence[StoredEpisode], target: EpisodeStore, base: BasePlayer | None, old: bool) -> None:
    """Add those that `target` lacks, with what a residual's `base` would have done. A signal raises `Quit`.

    Earlier copies follow their own folder: they leave if they were discarded, revised or deleted there, and return.
    """
    sources = _read_sources(target)
    _follow_folders(given, target, sources, old)
    # A first set appears whole or not at all, so that a resumed run never mistakes a part for all of it.
    store = target if target.folder.exists() else blank_draft(target)
    # By their headers, since a base may answer at random, and a second copy would then have another id.
    copies = {stored.info.model_dump_json(): stored.id for stored in store.episodes(with_discarded=True)}
    withdrawn = {mark["id"] for mark in store.marks() if mark.get(_WITHDRAWN)}
    others = {stored.id for stored in store.episodes()}
    for stored in given:
        if signals.stop_requested():
            raise Quit
        info = stored.info.model_copy(update={"old": old})
        while (copy_id := copies.get(info.model_dump_json())) in withdrawn:  # a mark is never taken back
            info = info.model_copy(update={"revision": info.revision + 1})
        if not (base and copy_id):
            episode = replace(stored.load() if old and not base else stored.load_with_videos(required=False), info=info)
            episode = base.label(episode) if base else episode
            copy_id = store.add(replace(episode, videos={}) if old else episode).id
        assert copy_id
        sources[copy_id] = stored.path.parent.resolve() / stored.path.name
        others.discard(copy_id)
    content = json.dumps({copy_id: str(path) for copy_id, path in sources.items()}, indent=2)
    container.write_atomically(store.folder / _SOURCES, content.encode())
    store.folder.rename(target.folder)
    if others:
        _log.warning(
            "%s also keeps %d episodes that are not among those given now. robot-rl browse can discard them.",
            *(target.folder, len(others)),
        )


def _read_sources(target: EpisodeStore) -> dict[str, Path]:
    """The file behind each copy's id. Runs of earlier releases have none."""
    if not (path := target.folder / _SOURCES).exists():
        return {}
    with container.reading(path):
        return {copy_id: Path(source) for copy_id, source in dict(json.loads(container.read_bytes(path))).items()}


def _follow_folders(given: Sequence[StoredEpisode], target: EpisodeStore, sources: dict[str, Path], old: bool) -> None:
    """Only the folders that are given now count: any other may just have moved."""

    def headers(episodes: Iterable[StoredEpisode]) -> set[str]:
        return {stored.info.model_copy(update={"old": old}).model_dump_json() for stored in episodes}

    if not (copies := target.episodes()):
        return
    folders = {stored.path.parent.resolve() for stored in given}
    marked = [stored for folder in folders for stored in EpisodeStore(folder).left_out()]
    marked_paths, marked_headers, wanted = {stored.path for stored in marked}, headers(marked), headers(given)
    stale = []
    for copy in copies:
        source, header = sources.get(copy.id), copy.info.model_dump_json()
        deleted = source and source.parent in folders and not source.exists()
        if header not in wanted and (deleted or source in marked_paths or header in marked_headers):
            stale.append(copy)
    for copy in stale:
        target.mark(copy.id, DISCARD, **{_WITHDRAWN: True})
    if stale:
        _log.info("%d episodes were discarded, revised or deleted in their folder, and leave this run.", len(stale))


def blank_draft(store: EpisodeStore) -> EpisodeStore:
    """Where a set is put together, before it is renamed to `store`'s folder."""
    draft = EpisodeStore(store.folder.with_name(f".{store.folder.name}.partial"))
    shutil.rmtree(draft.folder, ignore_errors=True)
    return draft

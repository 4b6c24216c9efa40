"""The episodes that the browser lists, and the operator's later verdicts on them."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from robot_rl.acting.rewards.relabel import as_failure, as_success
from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.errors import DataError
from robot_rl.data.episodes import DISCARD, FALSE_SUCCESS, NOTE, RESTORE, EpisodeStore, StoredEpisode

Verdict = Literal["discard", "restore", "success", "failure"]


class Library:
    """Some folders of episodes, which a running job may be adding to. Its calls block, and may come from any thread.

    A file never changes and a mark is never taken back. So a new label, or a discard undone, is the next revision of
    the episode: a copy, with a mark that leaves the earlier one out.
    """

    def __init__(self, stores: Mapping[str, EpisodeStore]) -> None:
        self._stores, self._lock = stores, threading.RLock()
        self._headers: dict[Path, StoredEpisode] = {}
        self._loaded: tuple[str, Episode] | None = None
        self.changes = 0

    def listing(self) -> dict[str, list[Any]]:
        """`episodes`, with one row for each but its earlier revisions, and the errors of `damaged` files."""
        rows: list[dict[str, Any]] = []
        damaged: list[str] = []
        with self._lock:
            for name, store in self._stores.items():
                left_out = store.discarded()
                notes = [mark for mark in store.marks() if mark["mark"] == NOTE]
                for revisions in self._attempts(store, damaged):
                    ids = {stored.id for stored in revisions}
                    note = next((str(mark.get("text", "")) for mark in reversed(notes) if mark["id"] in ids), "")
                    kept = [stored for stored in revisions if stored.id not in left_out]
                    rows += [_row(stored, name, note, not kept) for stored in kept or revisions[-1:]]
        return {"episodes": rows, "damaged": damaged}

    def load(self, episode_id: str) -> Episode:
        """With its uncropped videos. Only the last one asked for stays in memory."""
        with self._lock:
            if not (self._loaded and self._loaded[0] == episode_id):
                self._loaded = None
                self._loaded = episode_id, self._find(episode_id)[1].load_with_videos(required=False)
            return self._loaded[1]

    def note(self, episode_id: str, text: str) -> None:
        with self._lock:
            self._find(episode_id)[0].mark(episode_id, NOTE, text=text)
            self.changes += 1

    def judge(self, episode_id: str, verdict: Verdict) -> str:
        """Returns the id of the episode as it now stands. Raises `DataError` if the verdict does not apply."""
        with self._lock:
            store, stored = self._find(episode_id)
            revisions = next(each for each in self._attempts(store, []) if episode_id in (one.id for one in each))
            left_out = store.discarded()
            kept = [each.id for each in revisions if each.id not in left_out]
            if bool(kept) if verdict == "restore" else episode_id not in kept:
                raise DataError("This episode has been marked since it was listed. Choose it again.")
            if verdict == "discard":
                store.discard(episode_id)
            else:
                episode_id = self._revise(store, stored, revisions, verdict)
            self.changes += 1
            return episode_id

    def _revise(
        self, store: EpisodeStore, stored: StoredEpisode, revisions: list[StoredEpisode], verdict: Verdict
    ) -> str:
        info, episode = stored.info, self.load(stored.id)
        if verdict != "restore" and info.spec.outside:
            raise DataError("This episode's rewards are not an arm's 1 for success, so it cannot be relabelled.")
        if verdict == info.ending:
            raise DataError(f"This episode is a {verdict} already.")
        if verdict == "failure" and info.purpose == "demo":  # as in `record`: no policy should clone it
            store.mark(stored.id, FALSE_SUCCESS if info.success else DISCARD)
            return stored.id
        if verdict != "restore":
            episode = as_success(episode) if verdict == "success" else as_failure(episode)
        # The copy comes first, because a running job looks at the folder when its marks change.
        copy = store.add(episode.revised(revisions[-1].info.revision + 1))
        if copy.info.success:  # what was called a false success must no longer teach a classifier so
            for earlier in {each.id for each in store.false_successes()} & {each.id for each in revisions}:
                store.discard(earlier)
        mark = RESTORE if verdict == "restore" else FALSE_SUCCESS if info.success else DISCARD
        store.mark(stored.id, mark, revision=copy.id)
        return copy.id

    def _find(self, episode_id: str) -> tuple[EpisodeStore, StoredEpisode]:
        for store in self._stores.values():
            for stored in self._read(store, []):
                if stored.id == episode_id:
                    return store, stored
        raise DataError("There is no such episode.")

    def _attempts(self, store: EpisodeStore, damaged: list[str]) -> list[list[StoredEpisode]]:
        """The revisions of each episode, oldest first."""
        attempts = defaultdict(list)
        for stored in self._read(store, damaged):
            attempts[_attempt(stored.info)].append(stored)
        # Training's own copy of a false success has the revision of its original.
        return [sorted(each, key=lambda s: (s.info.revision, not s.info.success)) for each in attempts.values()]

    def _read(self, store: EpisodeStore, damaged: list[str]) -> list[StoredEpisode]:
        """One damaged file must not hide the others."""
        found = {}
        for path in store.paths():
            try:
                stored = self._headers[path] = self._headers.get(path) or StoredEpisode.at(path)
                found[stored.id] = stored
            except DataError as error:
                damaged.append(str(error))
        return list(found.values())


def _attempt(info: EpisodeInfo) -> tuple[object, ...]:
    """What an episode's revisions share."""
    return info.purpose, info.index, info.start_seed, tuple(info.start_pose), info.steps, info.robot_seconds


def _row(stored: StoredEpisode, folder: str, note: str, discarded: bool) -> dict[str, Any]:
    """Without the policy's version, since trials are judged blind."""
    shown = {"task", "purpose", "index", "steps", "ending", "takeover_steps", "peak_force", "operators"}
    row = stored.info.model_dump(include=shown)
    return row | {"id": stored.id, "folder": folder, "note": note, "discarded": discarded}

"""The episodes that the browser lists, and the operator's later verdicts on them."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robot_rl.console.verdicts import Verdict, apply_verdict, earlier_result
from robot_rl.core.episode import Episode
from robot_rl.core.errors import DataError
from robot_rl.data import container
from robot_rl.data.demo_review import DemoFacts, review_demos
from robot_rl.data.doubts import doubt_about, usual_steps
from robot_rl.data.episodes import NOTE, EpisodeStore, StoredEpisode
from robot_rl.data.revisions import group_revisions, notes_by_id

# Not the policy's version, since trials are judged blind.
_SHOWN = {"task", "purpose", "index", "steps", "ending", "takeover_steps", "peak_force", "operators"}


@dataclass
class _File:
    stored: StoredEpisode
    version: tuple[int, int]
    """Its size and time of change, by which a file that was damaged or mended is read again."""
    damage: str = ""


class Library:
    """Some folders of episodes, which a running job may be adding to. Its calls block, and may come from any thread."""

    def __init__(self, stores: Mapping[str, EpisodeStore]) -> None:
        self._stores, self._lock = stores, threading.RLock()
        self._files: dict[Path, _File] = {}
        self._loaded: tuple[str, Episode] | None = None
        self._facts: dict[str, DemoFacts] = {}
        self.changes = 0

    def listing(self) -> dict[str, list[Any]]:
        """`episodes`, with one row for each but its earlier revisions, and the errors of `damaged` files."""
        damaged: list[str] = []
        with self._lock:
            rows = [row for name, store in self._stores.items() for row in self._rows(name, store, damaged)]
        return {"episodes": rows, "damaged": damaged}

    def load(self, episode_id: str) -> Episode:
        """With its uncropped videos. Only the last one asked for stays in memory."""
        with self._lock:
            if not (self._loaded and self._loaded[0] == episode_id):
                self._loaded = None
                file = self._files[self._find(episode_id)[1].path]
                try:
                    self._loaded, file.damage = (episode_id, file.stored.load_with_videos(required=False)), ""
                except DataError as error:
                    file.damage = str(error)
                    raise
            return self._loaded[1]

    def review(self) -> list[str]:
        """Of the demos that are kept. Each is read whole, once."""
        with self._lock:
            demos = []
            for store in self._stores.values():
                left_out = store.discarded()
                demos += [each for each in self._read(store, []) if _is_arms_demo(each) and each.id not in left_out]
            for stored in demos:
                if stored.id not in self._facts:
                    with suppress(DataError):  # the listing flags it
                        self._facts[stored.id] = DemoFacts.of(stored.load())
            return review_demos([self._facts[stored.id] for stored in demos if stored.id in self._facts])

    def folder_of(self, episode_id: str) -> Path:
        with self._lock:
            return self._find(episode_id)[0].folder

    def note(self, episode_id: str, text: str) -> None:
        with self._lock:
            self._find(episode_id)[0].mark(episode_id, NOTE, text=text)
            self.changes += 1

    def judge(self, episode_id: str, verdict: Verdict) -> str:
        """Returns the id of the episode as it now stands. Raises `DataError` if the verdict does not apply.

        It is applied whole or not at all, and a repeat changes nothing.
        """
        with self._lock:
            store, stored = self._find(episode_id)
            revisions = next(group for group in group_revisions(self._read(store, [])) if stored in group)
            if result := earlier_result(store, stored, revisions, verdict):
                return result
            result = apply_verdict(store, stored, revisions, verdict)
            self.changes += 1
            return result

    def _rows(self, folder: str, store: EpisodeStore, damaged: list[str]) -> list[dict[str, Any]]:
        found, left_out = self._read(store, damaged), store.discarded()
        groups = group_revisions(found)
        notes = notes_by_id(groups, store.marks())
        usual = usual_steps(stored.info for stored in found if stored.id not in left_out)
        rows = []
        for revisions in groups:
            kept = [stored for stored in revisions if stored.id not in left_out]
            for place, stored in enumerate(kept or revisions[-1:]):
                about = {
                    "id": stored.id,
                    "key": f"{folder}/{revisions[0].id}/{place}",  # unlike the id, it outlasts a verdict
                    "folder": folder,
                    "note": notes.get(stored.id, ""),
                    "discarded": not kept,
                    "first_ending": revisions[0].info.ending,
                    "damage": self._files[stored.path].damage,
                    "doubt": doubt_about(stored.info, usual) if kept else "",
                }
                rows.append(stored.info.model_dump(include=_SHOWN) | about)
        return rows

    def _find(self, episode_id: str) -> tuple[EpisodeStore, StoredEpisode]:
        for store in self._stores.values():
            for stored in self._read(store, []):
                if stored.id == episode_id:
                    return store, stored
        raise DataError("There is no such episode.")

    def _read(self, store: EpisodeStore, damaged: list[str]) -> list[StoredEpisode]:
        """One damaged file must not hide the others. One whose header is sound is listed, and can be discarded."""
        found = {}
        for path in store.paths():
            try:
                file = self._file(path)
            except DataError as error:
                damaged.append(str(error))
                continue
            found[file.stored.id] = file.stored
            if file.damage:
                damaged.append(file.damage)
        return list(found.values())

    def _file(self, path: Path) -> _File:
        with container.reading(path):
            status = path.stat()
        version = status.st_size, status.st_mtime_ns
        if path not in self._files or self._files[path].version != version:
            file = self._files[path] = _File(StoredEpisode.at(path), version)
            try:
                with container.reading(path):
                    container.check_size(path)
            except DataError as error:
                file.damage = str(error)
        return self._files[path]


def _is_arms_demo(stored: StoredEpisode) -> bool:
    return stored.info.purpose == "demo" and stored.info.success and bool(stored.info.spec.arms)

"""The episodes that a served skill keeps, within a disk budget."""

import logging
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.data.episodes import EpisodeStore, StoredEpisode
from robot_rl.evaluation.tally import succeeded_alone

_SUCCESS_SAMPLE = 10  # one in so many is kept
_MAX_WAITING = 16
_log = logging.getLogger(__name__)


class Archive:
    """Every failure and intervention, and a sample of the successes. When it is full, the oldest successes go first.

    It writes on a thread of its own, so that no call waits for the disk.
    """

    def __init__(self, folder: Path, budget_gb: float) -> None:
        self._store, self._budget = EpisodeStore(folder), 1e9 * budget_gb
        self._successes: deque[StoredEpisode] = deque()
        self._others: deque[StoredEpisode] = deque()
        self._bytes = self._successes_seen = self._offered = self._written = 0
        self.next_index = 0
        for stored in self._store.episodes(with_discarded=True):
            self._note(stored)
            self.next_index = max(self.next_index, stored.info.index + 1)
        self._writer = ThreadPoolExecutor(1)

    def offer(self, episode: Episode) -> None:
        self.next_index = episode.info.index + 1
        if not (self._budget and self._is_wanted(episode.info)):
            return
        if self._offered - self._written >= _MAX_WAITING:
            _log.warning("The disk of %s is too slow, so an episode is not kept.", self._store.folder)
            return
        self._offered += 1
        self._writer.submit(self._write, episode)

    def close(self) -> None:
        """Finish what is being written."""
        self._writer.shutdown()

    def _is_wanted(self, info: EpisodeInfo) -> bool:
        if not succeeded_alone(info):
            return True
        self._successes_seen += 1
        return self._successes_seen % _SUCCESS_SAMPLE == 1

    def _write(self, episode: Episode) -> None:
        try:
            self._note(self._store.add(episode))
            while self._bytes > self._budget and (self._successes or self._others):
                self._remove((self._successes or self._others).popleft())
        except OSError as error:
            _log.warning("An episode is not kept in %s: %s", self._store.folder, error)
        finally:
            self._written += 1

    def _note(self, stored: StoredEpisode) -> None:
        (self._successes if succeeded_alone(stored.info) else self._others).append(stored)
        self._bytes += stored.size()

    def _remove(self, stored: StoredEpisode) -> None:
        if stored.path.exists():
            self._bytes -= stored.size()
            stored.delete()
        else:  # someone has tidied up
            kept = (*self._successes, *self._others)
            self._bytes = sum(each.size() for each in kept if each.path.exists())

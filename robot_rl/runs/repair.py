"""Mends a run's damaged and deleted episodes. Each is stored twice: by the actor and by the learner."""

import logging
from collections.abc import Sequence
from pathlib import Path

from robot_rl.core.errors import DataError
from robot_rl.data import container, episodes
from robot_rl.data.episodes import EpisodeStore

_log = logging.getLogger(__name__)


def repair_episodes(stores: Sequence[EpisodeStore]) -> None:
    """Replace each damaged file by its intact namesake in another store, or else rename it to NAME.damaged."""
    for path in (path for store in stores for path in store.paths()):
        if _is_intact(path):
            continue
        namesakes = (store.folder / path.name for store in stores)
        if intact := next((other for other in namesakes if other.is_file() and _is_intact(other)), None):
            container.write_atomically(path, intact.read_bytes())
            _log.warning("%s was damaged, and is copied again from %s.", path, intact)
        else:
            aside = path.rename(path.with_name(f"{path.name}.damaged"))
            _log.warning("%s is damaged, and has no intact copy here. It is set aside as %s.", path, aside.name)


def set_aside_deleted(copies: EpisodeStore, originals: Sequence[EpisodeStore]) -> None:
    """Rename each of the learner's `copies` to NAME.deleted, if someone has deleted its original."""
    ids = {stored.id for store in originals for stored in store.episodes(with_discarded=True)}
    for stored in copies.episodes():
        if stored.id not in ids:
            aside = stored.path.rename(stored.path.with_name(f"{stored.path.name}.deleted"))
            _log.warning(
                "%s was deleted from the run, so the learner's copy is set aside as %s.", stored.path.name, aside
            )


def _is_intact(path: Path) -> bool:
    """A file that cannot be read at all, as for want of permission, is not damaged: that raises `DataError`."""
    with container.reading(path):
        blob = container.read_bytes(path)
    try:
        with container.reading(path):
            container.unpack(blob, episodes.KIND)
    except DataError:
        return False
    return True

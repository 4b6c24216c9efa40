"""The demos behind `demos=`: ours, or another tool's, which are imported on the way."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from robot_rl.core import signals
from robot_rl.core.errors import DataError, RobotRLError
from robot_rl.data.episodes import EpisodeStore, StoredEpisode
from robot_rl.data.importing.formats import find_sources
from robot_rl.jobs.importing import Importer
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import find_demos
from robot_rl.settings.config import Config

_log = logging.getLogger(__name__)


@contextmanager
def given_demos(path: Path, config: Config) -> Iterator[list[StoredEpisode]]:
    """Each is checked against the config. Imported ones last only as long as the context, so copy them."""
    if not _is_foreign(path):
        yield find_demos(path, config)
        return
    importer = Importer.for_config(path, config)
    _log.info("Importing %s as %s.", path, importer.format)
    with tempfile.TemporaryDirectory(prefix="robot_rl_") as scratch:
        store = EpisodeStore(Path(scratch))
        for episode in importer.episodes():
            if signals.stop_requested():
                raise RobotRLError("Stopped while importing the demos. Nothing was written.")
            if episode.info.lacks("reward"):
                raise DataError(
                    f"{path} has no rewards, and does not say which episodes succeeded. "
                    "Import it with robot-rl data import and success=, and give that folder as demos=."
                )
            store.add(episode)
        importer.report()
        yield find_demos(store.folder, config)


def _is_foreign(path: Path) -> bool:
    # One of our own files may begin with the same bytes as a pickle.
    if not path.exists() or path.suffix == ".safetensors":
        return False
    if path.is_dir() and (RunFolder(path).exists or EpisodeStore(path).paths()):
        return False
    try:
        return bool(find_sources(path))
    except DataError:  # it is no format that we import, and the search for our own episodes says what it is
        return False

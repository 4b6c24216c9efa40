"""The learner's last two checkpoints."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.data import container

if TYPE_CHECKING:
    from robot_rl.learning.trainer import Trainer

_KIND = "checkpoint"
_KEPT = 2
_log = logging.getLogger(__name__)


def save(folder: Path, arrays: dict[str, NDArray], updates: int, backbone: str | None) -> None:
    """Write a trainer's arrays as a checkpoint, and only then remove the oldest."""
    path = folder / f"checkpoint-{updates:09d}.safetensors"
    container.write_atomically(path, container.pack(_KIND, {"updates": updates, "backbone": backbone}, arrays)[1])
    for old in [other for other in _paths(folder) if other <= path][:-_KEPT]:
        old.unlink()


def restore(folder: Path, trainer: "Trainer", backbone: str | None) -> int:
    """Load the newest intact checkpoint and return its count of updates; 0 if there is none at all.

    `backbone` is the fingerprint of the frozen backbone, if there is one.
    """
    if not (found := newest(folder)):
        return 0
    path, content = found
    if content.header.get("backbone") != backbone:
        raise DataError(f"{path} was trained on another backbone's weights than agent.network.backbone has.")
    try:
        trainer.restore(content.arrays)
    except (KeyError, RuntimeError) as error:
        raise DataError(f"{path} does not fit agent.network. Was the run's config.yaml edited?") from error
    return content.header["updates"]


def newest(folder: Path) -> tuple[Path, container.Container] | None:
    """The last checkpoint that is not damaged; None if there is none at all."""
    paths = _paths(folder)
    for path in reversed(paths):
        try:
            with container.reading(path):
                return path, container.unpack(container.read_bytes(path), _KIND)
        except DataError as error:
            if path == paths[0]:
                raise DataError(f"{error} Move {folder} away to relearn from the stored episodes.") from error
            _log.warning("%s Going back to the checkpoint before it.", error)
    return None


def _paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint-*.safetensors"))

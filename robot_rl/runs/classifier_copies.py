"""A run and an exported policy keep their own copies of their classifiers, which retraining cannot change."""

import re
from pathlib import Path

from robot_rl.acting.rewards.settings import RewardSettings
from robot_rl.data import container, exported
from robot_rl.data.classifier import ClassifierFile


def is_copy(path: Path) -> bool:
    """Whether the file is named by its content."""
    return bool(re.fullmatch(r"[0-9a-f]{20}\.classifier", path.name))


def keep_copies(reward: RewardSettings, folder: Path) -> RewardSettings:
    """Copy each classifier into `folder`, under its id. Returns the reward that uses the copies."""

    def copy(path: str) -> str:
        content_id, blob = ClassifierFile.read(Path(path)).pack()
        target = folder / f"{content_id}.classifier"
        container.write_atomically(target, blob)
        return str(target)

    return reward.with_paths(copy)


def find_copies(reward: RewardSettings, *folders: Path) -> RewardSettings:
    """Follow copies that were moved to one of `folders`, with their run or their policy, which may be one itself."""

    def find(path: str) -> str:
        name = Path(path).name
        moved = (folder / name for folder in folders if is_copy(Path(path)) and _holds(folder, name))
        return str(next(moved, path))

    return reward.with_paths(find)


def _holds(folder: Path, name: str) -> bool:
    return bool(exported.carried(folder, name)) if folder.is_file() else (folder / name).is_file()

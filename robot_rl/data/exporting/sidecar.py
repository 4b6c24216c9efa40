"""What a LeRobot dataset has no place for, kept beside it so that our import gives the episodes back."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE
from robot_rl.data import container

_KIND, _FOLDER = "remainder", Path("meta", "robot_rl")


def _path(root: Path, index: int) -> Path:
    return root / _FOLDER / f"episode-{index:06d}.safetensors"


def _checksum(states: NDArray, actions: NDArray, rewards: NDArray) -> int:
    return zlib.crc32(np.column_stack([states[:-1], actions, rewards]).astype("<f4").tobytes())


def write_sidecar(root: Path, index: int, episode: Episode) -> None:
    """The header, the last observation, the real timestamps and the extras."""
    arrays = {"timestamps": episode.timestamps, "takeovers": episode.takeovers}
    arrays |= {f"last/{name}": array[-1] for name, array in episode.observations.items()}
    arrays |= {f"extras/{name}": array for name, array in episode.extras.items() if not name.startswith("video/")}
    checksum = _checksum(episode.observations[STATE], episode.actions, episode.rewards)
    header = {"info": episode.info.model_dump(mode="json"), "rows": checksum}
    _path(root, index).parent.mkdir(parents=True, exist_ok=True)
    _path(root, index).write_bytes(container.pack(_KIND, header, arrays)[1])


@dataclass(frozen=True)
class Sidecar:
    """One episode's."""

    path: Path
    info: EpisodeInfo
    content: container.Container

    @classmethod
    def find(cls, root: Path, index: int) -> "Sidecar | None":
        """None if the dataset is not one of ours."""
        if not (root / _FOLDER).is_dir():
            return None
        with container.reading(path := _path(root, index)):
            content = container.unpack(container.read_bytes(path), _KIND)
            return cls(path, EpisodeInfo.model_validate(content.header["info"]), content)

    def complete(self, observations: Mapping[str, NDArray], actions: NDArray, rewards: NDArray | None) -> Episode:
        """The episode, from its rows. The last of the T + 1 `observations` is replaced. Its views may be absent."""
        arrays, rewards = self.content.arrays, np.zeros(len(actions)) if rewards is None else rewards
        if _checksum(observations[STATE], actions, rewards) != self.content.header["rows"]:
            raise DataError(
                f"its rows have changed since {self.path} was written. If that is meant, remove {self.path.parent}"
            )
        whole = {**observations, STATE: observations[STATE].astype(np.float32)}
        for name, array in whole.items():
            array[-1] = arrays[f"last/{name}"]
        extras = {name.removeprefix("extras/"): arrays[name] for name in arrays if name.startswith("extras/")}
        actions, rewards = actions.astype(np.float32), rewards.astype(np.float32)
        cameras = {name: view for name, view in self.info.spec.cameras.items() if name in whole}
        info = self.info.model_copy(update={"spec": self.info.spec.model_copy(update={"cameras": cameras})})
        return Episode(info, whole, actions, rewards, arrays["takeovers"], arrays["timestamps"], extras)

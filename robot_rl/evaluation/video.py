"""A video of the twin: the whole arm, beside what the policy sees."""

from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image

from robot_rl.core.spec import CameraSpec
from robot_rl.twin.appearance import OVERVIEW
from robot_rl.twin.cameras import Cameras
from robot_rl.twin.simulation import Twin

_HEIGHT, _WIDTH = 480, 640


class TwinVideo:
    """Writes an H.264 file, one frame for each call of `add_frame`."""

    def __init__(self, path: Path, twin: Twin, policy_cameras: Cameras, rate_hz: float) -> None:
        self._overview = Cameras(twin, {OVERVIEW: CameraSpec(height=_HEIGHT, width=_WIDTH)})
        self._policy_cameras = policy_cameras
        size = self.frame().shape[1::-1]
        self._writer = imageio_ffmpeg.write_frames(str(path), size, fps=rate_hz, macro_block_size=2, ffmpeg_timeout=60)
        self._writer.send(None)

    def frame(self) -> np.ndarray:
        """The present moment, as an RGB image."""
        columns = [self._overview.capture()[OVERVIEW]]
        if views := list(self._policy_cameras.capture().values()):
            strip = Image.fromarray(np.concatenate(views))
            columns.append(np.asarray(strip.resize((_HEIGHT // len(views), _HEIGHT), Image.Resampling.NEAREST)))
        return np.concatenate(columns, axis=1)

    def add_frame(self) -> None:
        self._writer.send(self.frame())

    def close(self) -> None:
        self._writer.close()
        self._overview.close()

"""Runs a success classifier, with onnxruntime alone."""

import math

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from robot_rl.core.state import Reading
from robot_rl.data.classifier import ClassifierFile


class OnnxScorer:
    """On one CPU thread."""

    def __init__(self, model: bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def __call__(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(views, B, H, W, 3) to the (B,) log-odds of success."""
        return self._session.run(None, {"images": images})[0]


class Classifier:
    """Says whether one reading looks like success. `threshold` replaces the file's own."""

    def __init__(self, file: ClassifierFile, threshold: float | None = None) -> None:
        views, threshold = file.header.views, threshold or file.header.threshold
        self._score, self._names = OnnxScorer(file.model), sorted(views)
        self._least = math.log(threshold / (1 - threshold))
        # The first call allocates, which must not delay a command.
        self._score(np.zeros((len(views), 1, *views[self._names[0]].shape), np.uint8))

    def __call__(self, reading: Reading) -> bool:
        return bool(self._score(np.stack([reading.images[name] for name in self._names])[:, None])[0] > self._least)

"""Runs an exported policy, or anyone's ONNX model, with onnxruntime alone."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from robot_rl.core.chunks import ChunkedPolicy
from robot_rl.core.errors import DataError
from robot_rl.core.spec import Spec
from robot_rl.core.state import Observation
from robot_rl.data.exported import ExportHeader

_TYPES = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8}


class OnnxPolicy(ChunkedPolicy):
    """On one CPU thread. The model takes an observation as it is, and does its own preprocessing."""

    def __init__(self, header: ExportHeader, model: bytes) -> None:
        super().__init__()
        self._session, self.version = _open(model), header.version
        # The first call allocates, which must not delay a command.
        self.plan({each.name: np.zeros(each.shape, _TYPES[each.type]) for each in self._session.get_inputs()})

    def plan(self, observation: Observation) -> NDArray[np.float32]:
        return np.atleast_2d(self._session.run(None, observation)[0])


class ForeignModel:
    """Its inputs are some of an observation's arrays, by name, with or without a batch axis. Its first output acts."""

    def __init__(self, path: Path, spec: Spec) -> None:
        self._session, self._shapes, blank = _open(path), {}, spec.blank_observation()
        for each in self._session.get_inputs():
            given = blank.get(each.name)
            if given is None or given.dtype != _TYPES.get(each.type) or len(each.shape) - given.ndim not in (0, 1):
                offered = ", ".join(f"{name} ({array.dtype} {array.shape})" for name, array in blank.items())
                raise DataError(
                    f"The base policy wants '{each.name}' ({each.type} {each.shape}), "
                    f"and an observation has {offered}. Wrap the model in a Python function that converts them."
                )
            self._shapes[each.name] = (1,) * (len(each.shape) - given.ndim) + given.shape

    def __call__(self, observation: Observation) -> NDArray:
        inputs = {name: observation[name].reshape(shape) for name, shape in self._shapes.items()}
        return self._session.run(None, inputs)[0]


def _open(model: bytes | Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

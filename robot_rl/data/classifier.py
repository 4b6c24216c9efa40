"""A success classifier's file: an ONNX model in our container, with the views that it was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from robot_rl.core.errors import DataError
from robot_rl.core.settings import Settings, describe_differences
from robot_rl.core.spec import CameraSpec
from robot_rl.data import container, exported

KIND = "classifier"


class ClassifierHeader(Settings):
    """Success is a probability over `threshold` on `frames` steps in a row."""

    views: dict[str, CameraSpec] = Field(min_length=1)
    threshold: float = Field(gt=0, lt=1)
    frames: int = Field(ge=1)


@dataclass(frozen=True)
class ClassifierFile:
    """The model takes `images` (views, B, H, W, 3) as uint8, in the order of their names, and gives (B,) log-odds."""

    header: ClassifierHeader
    model: bytes

    @classmethod
    def read(cls, path: Path) -> "ClassifierFile":
        """`POLICY.onnx/NAME` is one that an exported policy carries.

        Raises `DataError`, naming the file, if it is missing, damaged or something else.
        """
        inside = exported.carried(path.parent, path.name) if path.parent.is_file() else None
        with container.reading(f"the classifier {path}"):
            content = container.unpack(inside or container.read_bytes(path), KIND)
            return cls(ClassifierHeader.model_validate(content.header), content.arrays["onnx"].tobytes())

    def pack(self) -> tuple[str, bytes]:
        """Its id and its bytes."""
        return container.pack(KIND, self.header.model_dump(mode="json"), {"onnx": np.frombuffer(self.model, np.uint8)})


def require_views(needed: Mapping[str, CameraSpec], present: Mapping[str, CameraSpec], what: str) -> None:
    """Raise `DataError` unless each view that `what` has is also here. More may be."""
    for name, view in needed.items():
        if name not in present:
            raise DataError(f"{what} needs the view '{name}'. The views here are: {', '.join(present) or 'none'}.")
        if differences := view.differences(present[name]):
            raise DataError(f"{what} has another view '{name}': {describe_differences(differences)}.")

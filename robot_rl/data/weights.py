"""A policy's weights, as a file or a message. Reading them needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from robot_rl.core.spec import Spec
from robot_rl.data import container

FINGERPRINT = "backbone_fingerprint"
"""Weights name their frozen backbone, and do not carry it. This key of their `network` says which it was."""
_KIND = "policy"


@dataclass(frozen=True, eq=False)
class Weights:
    """Everything needed to rebuild a policy. `version` counts the learner's updates."""

    spec: Spec
    network: dict[str, Any]
    version: int
    arrays: dict[str, NDArray]

    def pack(self, **context: Any) -> bytes:
        """Bytes that also carry `context`: the config in a file, the run and cell ids in a message."""
        header = {"spec": self.spec.model_dump(mode="json"), "network": self.network, "version": self.version}
        return container.pack(_KIND, {**header, "context": context}, self.arrays)[1]

    @classmethod
    def unpack(cls, blob: bytes) -> tuple["Weights", dict[str, Any]]:
        """The weights and their context. Call it inside `container.reading`."""
        content = container.unpack(blob, _KIND)
        header = content.header
        weights = cls(Spec.model_validate(header["spec"]), header["network"], header["version"], content.arrays)
        return weights, header["context"]

    @classmethod
    def read(cls, path: Path) -> tuple["Weights", dict[str, Any]]:
        """The weights and context in a policy file."""
        with container.reading(path):
            return cls.unpack(container.read_bytes(path))

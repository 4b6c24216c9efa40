"""The weights that a run starts from, in place of random ones. Writing them does not load torch."""

from dataclasses import dataclass
from pathlib import Path

from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.data import container
from robot_rl.data.weights import Weights

_KIND, _NAME = "start", "start.safetensors"
Arrays = dict[str, NDArray]


@dataclass(frozen=True)
class Start:
    """Some or all of a checkpoint's `arrays`, and the fingerprint of their frozen `backbone`."""

    arrays: Arrays
    backbone: str | None


def exists(learner_folder: Path) -> bool:
    return (learner_folder / _NAME).is_file()


def from_policy(weights: Weights) -> Arrays:
    """Named as in a checkpoint."""
    copies = ("policy", "averaged_policy")
    return {f"model/{copy}.{name}": array for copy in copies for name, array in weights.arrays.items()}


def write(learner_folder: Path, start: Start) -> None:
    blob = container.pack(_KIND, {"backbone": start.backbone}, start.arrays)[1]
    container.write_atomically(learner_folder / _NAME, blob)


def read(learner_folder: Path, fresh: Arrays, backbone: str | None) -> Arrays:
    """The stored arrays that fit an agent whose own are `fresh`; none if the run has no start.

    Critics are taken whole or not at all: others may be more or fewer, or have seen privileged state.
    """
    if not exists(learner_folder):
        return {}
    with container.reading(path := learner_folder / _NAME):
        content = container.unpack(container.read_bytes(path), _KIND)
    if content.header["backbone"] != backbone:
        raise DataError(f"{path} was trained on another backbone's weights than agent.network.backbone has.")
    stored = content.arrays
    misfits = {_network(key) for key, own in fresh.items() if key not in stored or stored[key].shape != own.shape}
    if "policy" in misfits:
        raise DataError(f"{path} does not fit agent.network. Was the run's config.yaml edited?")
    taken = {_network(key) for key in fresh} - misfits
    return {key: array for key, array in stored.items() if _network(key) in taken}


def has_critics(arrays: Arrays) -> bool:
    return any(_network(key) == "critics" for key in arrays)


def _network(key: str) -> str:
    """Such as `critics`, of `model/critics.layers.0.weight` and of its optimiser's moments."""
    return key.split("/")[1].partition(".")[0]

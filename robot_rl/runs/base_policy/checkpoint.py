"""What a LeRobot checkpoint's files say of its inputs and actions. Reading them needs no LeRobot."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray

from robot_rl.core.errors import ConfigError, DataError
from robot_rl.data import container

ACTION = "action"
_CONFIG, _WEIGHTS, _PREPROCESSOR = "config.json", "model.safetensors", "policy_preprocessor.json"
_FLOWS = ("diffusion", "smolvla")
_STEPS = ("last", "checkpoints/last", "[0-9]*", "checkpoints/[0-9]*")  # `last` is a link, which a copy may have lost
_WITHIN = (".", "pretrained_model", *(f"{step}/pretrained_model" for step in _STEPS))


def find_checkpoint(path: Path) -> Path | None:
    """The folder with the policy's files, in lerobot-train's output or in any of its folders on the way there."""
    newest = (max(path.glob(f"{inner}/{_CONFIG}"), default=None) for inner in _WITHIN)
    return next((config.parent for config in newest if config), None)


@dataclass(frozen=True)
class Checkpoint:
    """Inputs go by the names that they had in the dataset."""

    folder: Path
    kind: str
    """Such as `act`."""
    vectors: dict[str, int]
    """Their sizes."""
    pictures: dict[str, tuple[int, int]]
    """Their heights and widths."""
    action_size: int
    history: int
    """How many observations in a row it looks at."""
    reads_text: bool
    statistics: dict[str, NDArray]
    """Those of its training data, such as `action.mean`."""

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        """Raises `DataError`, naming the file at fault."""
        if not (folder / _WEIGHTS).is_file():
            raise DataError(f"{folder} has no {_WEIGHTS}, so it is no whole LeRobot checkpoint.")
        if not (folder / _PREPROCESSOR).is_file():
            raise DataError(
                f"{folder} has no {_PREPROCESSOR}, as checkpoints from before LeRobot 0.4 have not. "
                "python -m lerobot.processor.migrate_policy_normalization adds it."
            )
        with container.reading(path := folder / _PREPROCESSOR):
            steps = {step.get("registry_name"): step for step in _read_json(path)["steps"]}
            renames = steps.get("rename_observations_processor", {}).get("config", {}).get("rename_map", {})
            stored = steps.get("normalizer_processor", {}).get("state_file")
        with container.reading(path := folder / Path(stored or "").name):
            statistics = safetensors.numpy.load(container.read_bytes(path)) if stored else {}
        with container.reading(path := folder / _CONFIG):
            config, in_dataset = _read_json(path), {new: old for old, new in renames.items()}
            features = config["input_features"]
            visual = [name for name in features if features[name]["type"] == "VISUAL"]
            # A fine-tuned model still lists those cameras of its base model that the dataset had none for.
            used = [name for name in visual if name in in_dataset] or visual
            return cls(
                folder,
                config["type"],
                {name: int(features[name]["shape"][0]) for name in features if name not in visual},
                {in_dataset.get(name, name): _height_and_width(features[name]["shape"]) for name in used},
                int(config["output_features"][ACTION]["shape"][0]),
                int(config.get("n_obs_steps", 1)),
                "tokenizer_processor" in steps,
                statistics,
            )

    def require_flow(self, user: str) -> None:
        """Raises `ConfigError` unless it makes its actions from noise, in steps that `learning/foreign` knows."""
        if self.kind not in _FLOWS:
            raise ConfigError(
                f"{user} takes a policy of type {' or '.join(_FLOWS)}, and this is '{self.kind}'. "
                "robot-rl train base= improves any, by a residual."
            )

    def size_of(self, name: str) -> int:
        """Of an input or the action in the dataset, which a model that pads them may not list."""
        mean = self.statistics.get(f"{name}.mean")
        return len(mean) if mean is not None else self.action_size if name == ACTION else self.vectors[name]


def _read_json(path: Path) -> Any:
    return json.loads(container.read_bytes(path))


def _height_and_width(shape: list[int]) -> tuple[int, int]:
    _, height, width = shape
    return int(height), int(width)

"""The base of every settings class, and comparison of nested settings."""

import math
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

Vector3 = tuple[float, float, float]
ROS_NAME = r"[A-Za-z](_?[A-Za-z0-9])*"


def _unit_length(quaternion: tuple[float, ...]) -> tuple[float, ...]:
    if abs(math.hypot(*quaternion) - 1) > 1e-2:
        raise ValueError("it must be a unit quaternion: x, y, z, w")
    return quaternion


Quaternion = Annotated[tuple[float, float, float, float], AfterValidator(_unit_length)]


class Settings(BaseModel):
    """Frozen, validated values. Unknown keys, NaN and infinity are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def _implausible(self) -> Iterator[tuple[str, str]]:
        """Each field that is valid but probably a mistake beside the others, and why. See `units.Plausible`."""
        return iter(())

    def differences(self, other: "Settings") -> dict[str, tuple[Any, Any]]:
        """Map each dotted key whose value differs to (our value, the other's value)."""
        ours, theirs = (flatten(each.model_dump(mode="json")) for each in (self, other))
        return {
            key: (ours.get(key), theirs.get(key))
            for key in sorted(ours.keys() | theirs.keys())
            if ours.get(key) != theirs.get(key)
        }


def describe_differences(differences: Mapping[str, tuple[Any, Any]]) -> str:
    """Put `there.differences(here)` into words."""
    return "; ".join(f"{key} is {there} there and {here} here" for key, (there, here) in differences.items())


class SparseSettings(Settings):
    """Settings whose files name a key only where it applies, so that a new key leaves other files as they were."""

    @abstractmethod
    def _unused_keys(self) -> Collection[str]: ...

    @model_serializer(mode="wrap")
    def _serialise(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unused = self._unused_keys()
        return {key: value for key, value in handler(self).items() if key not in unused}


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested mappings into one mapping with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat

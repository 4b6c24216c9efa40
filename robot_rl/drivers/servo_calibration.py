"""Reads the file that `lerobot-calibrate` writes for an SO-101."""

import json
import os
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from robot_rl.core.errors import ConfigError

SERVOS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
_MAX_BYTES = 1 << 16


class ServoCalibration(BaseModel):
    """In ticks, of which a turn has 4096. The servo has the offset too, and takes it off what it reports."""

    id: int = Field(ge=0, le=252)
    drive_mode: int = Field(ge=0, le=0)
    homing_offset: int = Field(ge=-2047, le=2047)
    range_min: int = Field(ge=0, le=4095)
    range_max: int = Field(ge=0, le=4095)


def find_calibration(given: str | None, role: str, key: str) -> Path:
    """Unless `given`, the only one that LeRobot keeps for a `follower` or a `leader`. `key` names the setting."""
    if given:
        return Path(given)
    hub = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    home = Path(os.environ.get("HF_LEROBOT_HOME", hub / "lerobot"))
    folder = Path(os.environ.get("HF_LEROBOT_CALIBRATION", home / "calibration")).expanduser()
    found = sorted(folder.glob(f"*/so*_{role}/*.json"))
    if not found:
        raise ConfigError(f"{folder} has no calibration of a {role} arm. Run lerobot-calibrate, or give {key}=FILE.")
    if len(found) > 1:
        raise ConfigError(f"There are several calibrations. Give one as {key}: {', '.join(map(str, found))}")
    return found[0]


def read_calibration(path: Path) -> list[ServoCalibration]:
    """One for each of `SERVOS`, in order."""
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise ConfigError(f"There is no calibration file of up to {_MAX_BYTES >> 10} kB at {path}.")
    try:
        servos = TypeAdapter(dict[str, ServoCalibration]).validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}"
        raise ConfigError(f"{path} is not as lerobot-calibrate writes it today ({reason}). Calibrate anew.") from error
    except ValueError as error:
        raise ConfigError(f"{path} is not JSON: {error}.") from error
    for name in SERVOS:
        if name not in servos:
            raise ConfigError(f"{path} has no servo '{name}'. It has: {', '.join(servos)}.")
        if servos[name].range_min >= servos[name].range_max:
            raise ConfigError(f"In {path}, '{name}' has no range. Calibrate anew, and move it from end to end.")
    if len({servos[name].id for name in SERVOS}) < len(SERVOS):
        raise ConfigError(f"In {path}, two servos have the same id.")
    return [servos[name] for name in SERVOS]

"""Turns the poses to which an arm was guided into a task's file, and draws the previews of its crops."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw

from robot_rl.core.frames import crop_pixels, from_jpeg, to_jpeg
from robot_rl.core.pose import Pose, norm
from robot_rl.core.spec import WHOLE_FRAME, Spec
from robot_rl.core.state import Image
from robot_rl.settings.config import Config
from robot_rl.settings.yaml_files import dump

STEPS = {
    "goal": "the goal, where the task is done",
    "waypoint": "the point straight back from the goal where the tool comes free",
    "start": "the start of an episode",
    "corner_1": "one corner of the space that the tool may use",
    "corner_2": "the opposite corner",
}
SHOWN_MARKS = ("start", "goal")
_MARGIN = 0.01  # m around the poses: a target must lead the tool a little to push it home
_ROTATION_MARGIN = 0.05  # rad
_JITTER = 0.003  # m
_PREVIEW_HEIGHT = 360
_HEADER = """# Written by robot-rl teach. Metres and radians, in the base frame; quaternions are x, y, z, w.
# Success is the pose under goal. Delete goal to reward with the operator's button instead.
"""


@dataclass(frozen=True, eq=False)
class Mark:
    """A pose that the operator confirmed, and what the cameras showed there."""

    pose: Pose
    images: dict[str, Image]
    full_frames: dict[str, bytes]


def task_keys(config: Config, marks: dict[str, Mark], out: Path) -> dict[str, Any]:
    """The task, with the rate, action scale, gains and keep-out boxes of `config`'s."""
    goal, waypoint, start = (marks[name].pose for name in ("goal", "waypoint", "start"))
    back = waypoint.position - goal.position
    # A reset turns towards the start as soon as it is near its waypoint, and must be clear by then.
    waypoints = [waypoint.position + _MARGIN * back / norm(back)] if norm(back) > _JITTER else []
    positions = np.array([*(mark.pose.position for mark in marks.values()), *waypoints])
    axes = config.task.workspace.around(start, 1.0, 1.0)
    turns = np.abs([axes.coordinates(mark.pose)[3:] for mark in marks.values()])
    template = config.task.model_dump(mode="json")
    tolerances = {key: template["goal"][key] for key in ("tolerance", "rotation_tolerance")} if config.task.goal else {}
    return {
        "name": re.sub(r"[^\w-]", "_", out.stem)[:64],
        "goal": {
            "position": _rounded(goal.position),
            "orientation": _rounded(goal.quaternion),
            **{"tolerance": 0.005, "rotation_tolerance": 0.1} | tolerances,
        },
        "workspace": {
            "low": _rounded(positions.min(axis=0) - _MARGIN),
            "high": _rounded(positions.max(axis=0) + _MARGIN),
            "orientation": _rounded(start.quaternion),
            "max_rotation": _rounded(turns.max(axis=0) + _ROTATION_MARGIN),
            "keep_out": template["workspace"]["keep_out"],
        },
        "reset": {
            "position": _rounded(start.position),
            "jitter": [_JITTER] * 3,
            "waypoints": list(map(_rounded, waypoints)),
            **{key: template["reset"][key] for key in ("gripper", "gains")},
        },
        **{key: template[key] for key in ("gripper", "rate_hz", "max_steps", "action_scale", "gains")},
    }


def to_yaml(keys: dict[str, Any]) -> bytes:
    return _HEADER.encode() + dump(keys, short_lists=True)


def draw_preview(view: str, spec: Spec, marks: dict[str, Mark], path: Path) -> None:
    """A row each for the start and the goal: the camera's frame with the crop and a grid of tenths, then the view."""
    rows: list[np.ndarray] = []
    for name in SHOWN_MARKS:
        size = (_PREVIEW_HEIGHT, _PREVIEW_HEIGHT)
        tiles = [Pillow.fromarray(marks[name].images[view]).resize(size, Pillow.Resampling.NEAREST)]
        if jpeg := marks[name].full_frames.get(spec.source_of(view)):
            frame = Pillow.fromarray(from_jpeg(jpeg))
            frame = frame.resize((frame.width * _PREVIEW_HEIGHT // frame.height, _PREVIEW_HEIGHT))
            _draw_grid(frame)
            ImageDraw.Draw(frame).rectangle(crop_pixels(spec.cameras[view], *frame.size), outline="red", width=3)
            tiles.insert(0, frame)
        ImageDraw.Draw(tiles[-1]).text((8, 6), f"{view} at the {name}", "white", stroke_width=1, stroke_fill="black")
        rows.append(np.concatenate([np.asarray(tile) for tile in tiles], axis=1))
    Pillow.fromarray(np.concatenate(rows)).save(path)


def frame_path(task: Path, source: str, mark: str) -> Path:
    return task.with_suffix(f".{source}.{mark}.jpg")


def save_frames(spec: Spec, marks: dict[str, Mark], task: Path) -> None:
    """Each camera's whole frame at the start and at the goal, on which crops can be drawn."""
    for name, (view, seen) in itertools.product(SHOWN_MARKS, spec.cameras.items()):
        jpeg = marks[name].full_frames.get(spec.source_of(view))
        if jpeg or seen.crop == WHOLE_FRAME:
            frame_path(task, spec.source_of(view), name).write_bytes(jpeg or to_jpeg(marks[name].images[view]))


def _draw_grid(frame: Pillow.Image) -> None:
    pen = ImageDraw.Draw(frame, "RGBA")
    for tenth in range(1, 10):
        x, y = frame.width * tenth / 10, frame.height * tenth / 10
        for line, label in (((x, 0, x, frame.height), (x + 2, 2)), ((0, y, frame.width, y), (2, y + 2))):
            pen.line(line, (255, 255, 255, 110))
            pen.text(label, f".{tenth}", "white", stroke_width=1, stroke_fill="black")


def _rounded(values: Sequence[float] | np.ndarray) -> list[float]:
    return [round(float(value), 4) + 0.0 for value in values]

"""Puts a twin's MuJoCo model together from a scene, an arm and a tool."""

import logging
import math
import sys
import warnings
from pathlib import Path
from xml.sax.saxutils import quoteattr

import mujoco

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.core.plugins import MissingFileError
from robot_rl.core.pose import Pose
from robot_rl.core.scene import Scene
from robot_rl.twin.arm_model import load_arm
from robot_rl.twin.settings import TICK

PREFIXES = ("", "second_")
"""What the names in each arm's MJCF, and its tool's, start with in the model."""

_FOLDER = Path(__file__).parents[1] / "sim"
_ABOUT_SAVING = "Attaching a spec with an empty prefix"  # the model is never saved
_log = logging.getLogger(__name__)


def build_model(scene: Scene, arm: str, assets: str = "", flange: str | None = None) -> mujoco.MjModel:
    """`assets` is more MJCF. Raises `ConfigError`, with MuJoCo's reason, if a file is missing or wrong."""
    beside = Path(getattr(sys.modules.get(type(scene).__module__), "__file__", "")).parent
    stage, tool_file = _find("scenes", scene.model, beside), _find("tools", scene.tool, beside)
    arm_file = _find("arms", arm, suffixes=(".xml", ".urdf"))
    includes = "".join(f"<include file={quoteattr(str(path))}/>" for path in (_find("scenes", "table"), stage))
    bases = [Pose.of([0, 0, 0]), *filter(None, [scene.second_base])]
    mujoco.set_mju_user_warning(_warn)  # else they go to standard output, and to a file in the user's folder
    try:
        world = mujoco.MjSpec.from_string(f"<mujoco>{includes}{assets}</mujoco>")
        for prefix, base in zip(PREFIXES, bases, strict=False):
            robot, tool = load_arm(arm_file, flange), mujoco.MjSpec.from_file(str(tool_file))
            if "tool" not in [site.name for site in tool.sites]:
                raise ConfigError(f"{tool_file} needs a site named 'tool'.")
            compensation = robot.numeric("gravity_compensation")
            for body in robot.bodies[1:]:
                body.gravcomp = compensation.data[0] if compensation else 1  # all but hobby servos carry their weight
            robot.attach(tool, prefix="", site=next(site for site in robot.sites if site.name == "flange"))
            frame = world.worldbody.add_frame(pos=base.position, quat=base.quaternion[[3, 0, 1, 2]])
            world.attach(robot, prefix=prefix, frame=frame)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _ABOUT_SAVING)
            model = world.compile()
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise ConfigError(f"MuJoCo cannot load {stage} with {arm_file.name} and {tool_file.name}: {reason}") from error
    step = model.opt.timestep
    if not (step > 0 and math.isclose(TICK / step, round(TICK / step))):
        raise ConfigError(f"The timestep of {step:g} s in {stage} must divide {TICK} s. The usual one is 0.002.")
    return model


def _warn(text: str) -> None:
    if not text.startswith(_ABOUT_SAVING):
        _log.warning("MuJoCo: %s", text)


def _find(folder: str, name: str | Path, beside: Path = Path(), suffixes: tuple[str, ...] = (".xml",)) -> Path:
    packaged = {path.stem: path for path in (_FOLDER / folder).glob("*.xml")}
    if name in packaged:
        return packaged[str(name)].resolve()
    if Path(name).suffix not in suffixes:
        files = " or ".join(suffixes)
        raise ConfigError(f"{unknown_choice(folder[:-1], str(name), packaged)} Or give the path of an {files} file.")
    if not (beside / name).is_file():
        raise MissingFileError(folder[:-1], beside / name)
    return (beside / name).resolve()

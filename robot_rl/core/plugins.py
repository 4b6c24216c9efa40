"""Finds a class or a function from outside the package."""

import hashlib
import inspect
import re
import sys
import sysconfig
import traceback
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from robot_rl.core.errors import ConfigError

_LIBRARIES = (f"{Path(__file__).parents[1]}/", "<", *map(sysconfig.get_path, ("stdlib", "purelib")))


class MissingFileError(ConfigError):
    """A user's file is not where a setting says."""

    def __init__(self, role: str, path: Path) -> None:
        super().__init__(f"The {role} needs the file {path}, which does not exist.")
        self.path = path


def describe_failure(error: BaseException) -> str:
    """An exception from a user's code in one line, with the last place in that code."""
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_LIBRARIES)]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"


def is_reference(text: str) -> bool:
    """Whether it has the form `module:name` or `file.py:name`."""
    return bool(re.fullmatch(r"(.+\.py|[\w.]+):\w+", text))


def is_server(text: str) -> bool:
    """Whether it is a websocket's address."""
    return text.startswith(("ws://", "wss://"))


def find(path: str, role: str) -> Any:
    """What `module:name` or `file.py:name` stands for; None if the module has no such name."""
    module, _, name = path.rpartition(":")
    if module.endswith(".py") and not Path(module).is_file():
        raise MissingFileError(role, Path(module))
    try:
        return getattr(_run_file(Path(module)) if module.endswith(".py") else import_module(module), name, None)
    except Exception as error:  # the user's code may raise anything
        hint = "" if module.endswith(".py") else " Install it, or put its folder on PYTHONPATH."
        raise ConfigError(f"Cannot import the {role} {path}: {describe_failure(error)}.{hint}") from error


def find_class(path: str, base: type, role: str) -> Any:
    """`find`, which refuses anything but a complete subclass of `base`."""
    found = find(path, role)
    if not (inspect.isclass(found) and issubclass(found, base)):
        hint = " There is no such name in that module." if found is None else ""
        raise ConfigError(f"The {role} {path} is not a subclass of robot_rl.{base.__name__}.{hint}")
    if lacking := sorted(getattr(found, "__abstractmethods__", ())):
        raise ConfigError(f"The {role} {path} lacks {', '.join(lacking)}.")
    return found


def _run_file(path: Path) -> ModuleType:
    """Once for each file, under a name that shadows no installed module."""
    name = f"_robot_rl_plugin_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = util.spec_from_file_location(name, path)
        assert spec
        assert spec.loader
        sys.modules[name] = util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]

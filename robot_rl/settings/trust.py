"""Code that a stored run or policy names runs only if this user has named it too, or has allowed it.

What they have named is listed, one reference a line, in a file in their home folder.
"""

import logging
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from robot_rl.core.errors import ConfigError
from robot_rl.core.plugins import is_reference, is_server
from robot_rl.settings.groups import CONFIG_FOLDER
from robot_rl.settings.refusals import dotted, leaves
from robot_rl.settings.yaml_files import YamlFile

# Under these keys, whatever stands before a colon is imported.
_IMPORTED = ("scene", "function", "plugin", "driver", "id", "state", "expert", "use")
# Under any other but a path, a name or a prompt, the code that is handed a reference may well import it.
_PLAIN_TEXT = ("path", "after", "key_file", "backbone", "name", "prompt", "cell")
_REFERENCE = re.compile(r"(.+\.py|[A-Za-z_][\w.]*):[A-Za-z_][\w.]*")
_unsaved: set[str] = set()
_log = logging.getLogger(__name__)


def list_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "robot_rl", "trusted_code.txt")


def code_in(settings: Mapping[str, Any]) -> dict[str, str]:
    """Each reference to code in unchecked settings, with its key."""
    return {
        absolute(value): dotted(place)
        for place, value in leaves(dict(settings))
        if isinstance(value, str) and _is_code(dotted(place), value)
    }


def absolute(reference: str) -> str:
    """A file's path means another file in another folder, so it is trusted only in full."""
    file, colon, name = reference.rpartition(":")
    return f"{os.path.realpath(os.path.expanduser(file))}{colon}{name}" if file.endswith(".py") else reference


def untrusted(references: Iterable[str]) -> list[str]:
    """Those that neither this user nor a packaged task has named."""
    unknown = set(references) - _unsaved
    if unknown and list_path().is_file():
        unknown -= set(map(os.fsdecode, list_path().read_bytes().splitlines()))
    for path in (CONFIG_FOLDER / "task").glob("*.yaml"):
        if any(os.fsencode(reference) in path.read_bytes() for reference in unknown):
            unknown -= code_in(YamlFile.read(path, "task")).keys()
    return sorted(unknown)


def add_to_list(references: Iterable[str]) -> None:
    """Trust them from now on. Raises `OSError` if the list cannot be written."""
    if new := [reference for reference in untrusted(references) if reference.isprintable()]:
        list_path().parent.mkdir(parents=True, exist_ok=True)
        with list_path().open("a+b") as file:
            file.seek(0)
            is_cut = file.read()[-1:] not in (b"", b"\n")  # as an editor may leave its last line
            file.write(os.fsencode("\n".join(["", *new, ""] if is_cut else [*new, ""])))


def remember(references: Iterable[str]) -> None:
    """`add_to_list`, or else trust them in this process: a user's own code runs from a read-only home too."""
    new = untrusted(references)
    try:
        add_to_list(new)
    except OSError as error:
        _unsaved.update(new)
        _log.warning("Cannot write %s (%s), so later commands may ask about your code.", list_path(), error.strerror)


def require_trust(settings: Mapping[str, Any]) -> None:
    """Raise `ConfigError`, saying how to allow it, if they name code that is not trusted."""
    code = code_in(settings)
    if unknown := untrusted(code):
        named = " and ".join(f"{code[reference]}={reference!r}" for reference in unknown)
        command = shlex.join(["robot-rl", "trust", *(f"code={reference}" for reference in unknown)])
        raise ConfigError(
            f"The stored settings name code that you have not named yourself, and it was not run: {named}. "
            f"Give your own in its place, or read it and then allow it with: {command}"
        )


def _is_code(key: str, value: str) -> bool:
    name = key.rpartition(".")[2]
    if key == "task.gym.module":
        return not value.startswith("robot_rl.outside.")  # ours only register an environment
    if key == "agent.base.policy":
        return is_reference(value) or is_server(value)  # which gets the cameras' images, and moves the arm
    if key.startswith("agent.base."):
        return False
    if name in _IMPORTED:
        return ":" in value
    return name not in _PLAIN_TEXT and bool(_REFERENCE.fullmatch(value))

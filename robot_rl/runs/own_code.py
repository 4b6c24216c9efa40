"""Recognises a user's own runs where the list of trusted code does not know them: it is younger, or was lost."""

import contextlib
import json
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from robot_rl.core.errors import ConfigError
from robot_rl.settings import trust
from robot_rl.settings.yaml_files import YamlFile

_WRITING_SECONDS = 10  # from the time in a run's record to its config being on the disk


def recognise_own_code(settings: Mapping[str, Any], source: Path) -> None:
    """Trust the code in settings from `source` if a run of this user's names it: that run, or one nearby.

    An exported policy does not say which run it came from, so the runs beside it and under `runs/` count too.
    """
    if not (unknown := set(trust.untrusted(trust.code_in(settings)))):
        return
    around = (source.parent, Path.cwd(), Path.cwd() / "runs")
    nearby = [record.parent for folder in around for record in folder.glob("*/run.json")]
    for folder in (source, *source.parents[:3], *nearby):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError, ConfigError):
            if _was_started_here(folder):
                trust.remember(unknown & trust.code_in(YamlFile.read(folder / "config.yaml")).keys())


def _was_started_here(folder: Path) -> bool:
    """Whether this user's own start wrote its config.

    Only the kernel sets a file's change time. That of a copy, a download or an edited file lies after the start.
    """
    start, config = json.loads((folder / "run.json").read_bytes())["starts"][-1], (folder / "config.yaml").lstat()
    delay = config.st_ctime - datetime.strptime(start["time"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
    is_ours = config.st_uid == os.getuid() and start.get("home") in (None, os.path.expanduser("~"))
    return is_ours and -1 < delay < _WRITING_SECONDS and not (folder / "config.yaml").is_symlink()

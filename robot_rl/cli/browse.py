"""`robot-rl browse`: the console's episode browser alone, for a run or a folder of episodes."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import required
from robot_rl.console.address import Address
from robot_rl.console.browser import browser_routes
from robot_rl.console.library import Library
from robot_rl.console.server import Server
from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.processes.console_host import episode_stores
from robot_rl.runs.sources import require_path
from robot_rl.settings.loading import load_config, split_paths

_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    paths, overrides = split_paths(arguments, ["path"])
    if others := [override for override in overrides if not override.startswith("console.port=")]:
        raise ConfigError(f"robot-rl browse takes only path= and console.port=, not '{others[0]}'.")
    port, path = load_config(overrides).console.port, required(paths, "path", "a run folder or a folder of episodes")
    require_path(path)
    if path.is_file():
        raise ConfigError(f"path={path} is a file. Give its folder, where the marks are kept.")
    library = Library(episode_stores(path))
    if not any(library.listing().values()):
        raise DataError(f"{path} holds no episodes. robot-rl record writes some.")
    address = Address.open(port)
    server = Server(address, {"name": path.name, "job": "browse", "episodes": True}, browser_routes(library))
    _log.info("Console: %s\nCtrl-C ends it.", address.url)
    asyncio.run(server.run(lambda: not signals.stop_requested()))
    return {"episodes": sum(not row["discarded"] for row in library.listing()["episodes"]), "changes": library.changes}

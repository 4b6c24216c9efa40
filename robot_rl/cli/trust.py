"""`robot-rl trust`: allow code that someone else's run or policy names."""

from collections.abc import Sequence
from typing import Any

from robot_rl.core.errors import ConfigError
from robot_rl.settings import trust


def run(arguments: Sequence[str]) -> dict[str, Any]:
    if not arguments:
        raise ConfigError("code= is missing: a file.py:name or module:name to allow.")
    references = []
    for argument in arguments:
        key, _, reference = argument.partition("=")
        if key != "code" or not reference or not reference.isprintable():
            raise ConfigError(f"robot-rl trust takes only code=file.py:name or code=module:name, not {argument!r}.")
        references.append(trust.absolute(reference))
    try:
        trust.add_to_list(references)
    except OSError as error:
        raise ConfigError(
            f"Cannot write {trust.list_path()}: {error.strerror}. Set XDG_CONFIG_HOME to a folder of your own."
        ) from error
    return {"trusted": references, "list": str(trust.list_path())}

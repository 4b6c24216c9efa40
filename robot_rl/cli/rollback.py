"""`robot-rl rollback`: withdraw a served skill's candidate, or else return to its earlier policy."""

from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import only_paths
from robot_rl.cli.update import FOLDER
from robot_rl.runs.lineage import Lineage


def run(arguments: Sequence[str]) -> dict[str, Any]:
    lineage = Lineage(only_paths("rollback", arguments, path=FOLDER)[0])
    return {"policy": str(lineage.in_service(lineage.roll_back()))}

"""`robot-rl update`: put a new policy on trial against the one that a skill serves."""

import logging
from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import only_paths
from robot_rl.core.errors import ConfigError
from robot_rl.data import exported
from robot_rl.runs.base_policy.copies import keep_base
from robot_rl.runs.lineage import Lineage
from robot_rl.runs.policies import find_policy

FOLDER = "a served skill's folder, such as runs/served/NAME"
_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    folder, path = only_paths("update", arguments, path=FOLDER, policy="an exported policy")
    lineage, new = Lineage(folder), find_policy(path)
    old = find_policy(lineage.in_service(lineage.read()))
    if not exported.is_exported(new.path):
        raise ConfigError(f"{path} is not exported. robot-rl export packs it with its monitor.")
    if (task := new.config["task"]["name"]) != old.config["task"]["name"]:
        raise ConfigError(f"{path} is of task={task}, and the skill of task={old.config['task']['name']}.")
    old.spec.require_same(new.spec, f"The policy {path}")
    new.require_trusted_base()
    if base := new.base.policy:
        keep_base(base, lineage.copies)
    policies = lineage.propose(new.path)
    _log.info("It now gets every other call, and takes over once it is shown to succeed more often.")
    return {"policy": str(old.path), "candidate": str(lineage.path_of(policies.candidate or ""))}

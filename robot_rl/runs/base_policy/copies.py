"""A run and an exported residual keep their own copy of the base policy's file, which nothing else can change."""

import hashlib
import re
from pathlib import Path

from robot_rl.core.plugins import is_reference
from robot_rl.data import container, exported
from robot_rl.settings import trust

_KEY = "agent.base.policy"


def is_base_copy(path: Path) -> bool:
    """Whether the file is named by its content."""
    return bool(re.fullmatch(r"[0-9a-f]{20}\.base\.(onnx|safetensors)", path.name))


def identity(policy: str) -> str:
    """What stays the same when a base moves: the name of its copy, or of its callable."""
    path = Path(policy)
    if is_reference(policy) or is_base_copy(path):
        return path.name
    with container.reading(path):
        content_id = hashlib.sha256(container.read_bytes(path)).hexdigest()[:20]
    return f"{content_id}.base.{'onnx' if exported.is_exported(path) else 'safetensors'}"


def keep_base(policy: str, folder: Path) -> str:
    """Copy a base's file into `folder`, and return the copy. A callable stays where it is, with what it imports."""
    if is_reference(policy):
        return policy
    if not (target := folder / identity(policy)).exists():
        with container.reading(policy):
            blob = container.read_bytes(Path(policy))
        container.write_atomically(target, blob)
    return str(target)


def find_base(policy: str, *folders: Path) -> str:
    """Follow a copy, or a callable's missing file, to one of `folders`."""
    file, colon, name = policy.rpartition(":") if is_reference(policy) else (policy, "", "")
    if not (is_base_copy(Path(file)) or (file.endswith(".py") and not Path(file).exists())):
        return policy
    moved = (folder.absolute() / Path(file).name for folder in folders)
    return f"{next(filter(Path.is_file, moved), file)}{colon}{name}"


def find_trusted_base(policy: str, *folders: Path) -> str:
    """`find_base`, for a stored base that is to run. A callable that was trusted stays so when its file has moved."""
    found = find_base(policy, *folders)
    if not trust.untrusted(trust.code_in({_KEY: policy})):
        trust.remember(trust.code_in({_KEY: found}))
    trust.require_trust({_KEY: found})
    return found

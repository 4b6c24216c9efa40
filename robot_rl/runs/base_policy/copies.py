"""A run and an exported residual keep their own copy of the base policy's files, which nothing else can change."""

import hashlib
import re
import shutil
import tempfile
from pathlib import Path

from robot_rl.core.plugins import is_reference, is_server
from robot_rl.data import container, exported
from robot_rl.settings import trust

_KEY = "agent.base.policy"
_BLOCK_BYTES = 1 << 20


def is_base_copy(path: Path) -> bool:
    """Whether the file is named by its content."""
    return bool(re.fullmatch(r"[0-9a-f]{20}\.base\.(onnx|safetensors|lerobot)", path.name))


def identity(policy: str) -> str:
    """What stays the same when a base moves: the name of its copy, or of its callable. A server may move freely."""
    path = Path(policy)
    if is_server(policy):
        return "server"
    if is_reference(policy) or is_base_copy(path):
        return path.name
    digest = hashlib.sha256()
    with container.reading(path):
        for file in _files_in(path) if path.is_dir() else [path]:
            with file.open("rb") as opened:
                while block := opened.read(_BLOCK_BYTES):
                    digest.update(block)
    kind = "lerobot" if path.is_dir() else "onnx" if exported.is_exported(path) else "safetensors"
    return f"{digest.hexdigest()[:20]}.base.{kind}"


def keep_base(policy: str, folder: Path) -> str:
    """Copy a base's files into `folder`, and return the copy. A callable stays where it is, with what it imports."""
    if is_reference(policy) or is_server(policy):
        return policy
    if (target := folder / identity(policy)).exists():
        return str(target)
    if Path(policy).is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=folder) as scratch:
            shutil.copytree(policy, Path(scratch, "copy")).rename(target)
    else:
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
    return f"{next(filter(Path.exists, moved), file)}{colon}{name}"


def find_trusted_base(policy: str, *folders: Path) -> str:
    """`find_base`, for a stored base that is to run. A callable that was trusted stays so when its file has moved."""
    found = find_base(policy, *folders)
    if not trust.untrusted(trust.code_in({_KEY: policy})):
        trust.remember(trust.code_in({_KEY: found}))
    trust.require_trust({_KEY: found})
    return found


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())

"""Which policy a served skill runs, which came before it, and which is on trial. It is a file in the skill's folder."""

import fcntl
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from robot_rl.core.errors import ConfigError
from robot_rl.core.settings import Settings
from robot_rl.data import container

_FILE = "policies.json"
_CopyName = Annotated[str, Field(pattern=r"^[0-9a-f]{20}\.onnx$")]


class Policies(Settings):
    """The names are of copies in the folder `policies`."""

    format_version: int = container.FORMAT_VERSION
    given: Path
    """The one that `robot-rl serve` was given."""
    given_id: str
    promoted: tuple[_CopyName, ...] = ()
    """Oldest first. The last is in service."""
    candidate: _CopyName | None = None


class Lineage:
    """The server and the commands `update` and `rollback` all change it, each under a lock."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / _FILE
        self.copies = folder / "policies"
        """The folder of the policies that `update` has brought."""

    def begin(self, given: Path) -> None:
        """Go on with what has replaced this policy. Another policy begins a new line."""
        given_id = _content_id(given)
        before = self.read() if self._path.exists() else None
        kept = before.model_dump() if before and before.given_id == given_id else {}
        self._write(Policies.model_validate(kept | {"given": given, "given_id": given_id}))

    def read(self) -> Policies:
        if not self._path.exists():
            raise ConfigError(f"{self._folder} is not the folder of a served skill, such as runs/served/NAME.")
        with container.reading(self._path):
            policies = Policies.model_validate_json(container.read_bytes(self._path))
            container.check_version(policies.format_version)
            return policies

    def in_service(self, policies: Policies) -> Path:
        return self.path_of(policies.promoted[-1]) if policies.promoted else policies.given

    def path_of(self, name: str) -> Path:
        return self.copies / name

    def propose(self, exported: Path) -> Policies:
        """Put a copy of this policy on trial, in place of any other candidate."""
        name = f"{_content_id(exported)}.onnx"
        if _content_id(self.in_service(self.read())) == Path(name).stem:
            raise ConfigError(f"{exported} is in service already.")
        container.write_atomically(self.path_of(name), exported.read_bytes())
        return self._change(lambda policies: {"candidate": name})

    def settle(self, candidate: str, promote: bool) -> Policies:
        """End this candidate's trial, unless it was withdrawn meanwhile."""

        def changes(policies: Policies) -> dict[str, object]:
            promoted = (*policies.promoted, candidate) if promote else policies.promoted
            return {"candidate": None, "promoted": promoted} if policies.candidate == candidate else {}

        return self._change(changes)

    def roll_back(self) -> Policies:
        """Withdraw the candidate or, if there is none, return to the policy before the one in service."""

        def changes(policies: Policies) -> dict[str, object]:
            if not (policies.candidate or policies.promoted):
                raise ConfigError(f"There is nothing to go back to: {policies.given} was never replaced.")
            return {"candidate": None} if policies.candidate else {"promoted": policies.promoted[:-1]}

        self.read()
        return self._change(changes)

    def _change(self, changes: Callable[[Policies], dict[str, object]]) -> Policies:
        with (self._folder / ".policies.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            policies = self.read()
            return self._write(policies.model_copy(update=changes(policies)))

    def _write(self, policies: Policies) -> Policies:
        container.write_atomically(self._path, policies.model_dump_json(indent=2).encode() + b"\n")
        return policies


def served_folders(out: Path) -> list[Path]:
    """Each skill's, in the `out=` of `robot-rl serve`."""
    return sorted(path.parent for path in out.glob(f"*/{_FILE}"))


def _content_id(path: Path) -> str:
    with container.reading(path):
        return hashlib.sha256(container.read_bytes(path)).hexdigest()[:20]

"""The outcome of a list of checks."""

import logging
from dataclasses import asdict, dataclass
from typing import Any, Literal

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failure"]
    detail: str
    fix: str


class Findings:
    """Prints each finding as it is made."""

    def __init__(self) -> None:
        self.all: list[Finding] = []

    def add(self, check: str, passed: object, detail: str, fix: str, needed: bool = True) -> bool:
        """What is not `needed` can only be a warning. Returns whether it passed."""
        finding = Finding(check, "ok" if passed else "failure" if needed else "warning", detail, "" if passed else fix)
        self.all.append(finding)
        _log.info("%-8s %s: %s%s", finding.status, check, detail, "" if passed else f"\n         Fix: {fix}")
        return bool(passed)

    def summary(self) -> dict[str, Any]:
        """A command's last line. It has an `error` if any check failed."""
        failures, warnings = ([asdict(f) for f in self.all if f.status == status] for status in ("failure", "warning"))
        names = ", ".join(failure["check"] for failure in failures)
        error = {"error": f"{len(failures)} of {len(self.all)} checks failed: {names}."} if failures else {}
        return {"checks": len(self.all), "failures": failures, "warnings": warnings, **error}

"""The parts of a benchmark that another machine does. All that they need and make travels with the call."""

import contextlib
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from robot_rl.bench.demos import record_once, shared_folder
from robot_rl.bench.plan import FINISHED, BenchRun
from robot_rl.core.errors import RobotRLError
from robot_rl.core.extras import explain_import
from robot_rl.data import container
from robot_rl.settings.loading import validate

Files = dict[str, bytes]
"""Contents by path within a folder."""
_LOG = "log.txt"
_KEPT = (FINISHED, _LOG, "config.yaml", "metrics.jsonl", "policy.safetensors", "snapshots/*", "tensorboard/*")


def describe(run: BenchRun) -> dict[str, Any]:
    """A run as plain values, so that a worker with another release refuses the keys that it lacks."""
    config = run.config.model_dump(mode="json")
    return {"task": run.task, "agent": run.agent, "until": run.until, "config": config, "demos": run.demos}


def work(step: Callable[[BenchRun, Path, Files], Files], description: dict[str, Any], demos: Files) -> Files | str:
    """The files that `step` makes in a folder of its own, or why it failed.

    Each call starts afresh, because a resumed run is not bit for bit the uninterrupted one.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="robot_rl_") as scratch:
            fields: dict[str, Any] = {**description, "config": validate(description["config"]), "out": Path(scratch)}
            return step(BenchRun(**fields), Path(scratch), demos)
    except (RobotRLError, OSError) as error:
        return str(error)
    except ImportError as error:
        return explain_import(error) or str(error)


def record(run: BenchRun, root: Path, demos: Files) -> Files:
    """The run's demos."""
    return read_files(record_once(run, root, lambda: False))


def train(run: BenchRun, root: Path, demos: Files) -> Files:
    """The run's folder, without its episodes and checkpoints."""
    from robot_rl.bench.run import carry_out  # loads torch

    write_files(shared_folder(run, root), demos)
    with _logging_to(root / _LOG):
        folder = root / carry_out(run, root, lambda: False).run_folder
    (root / _LOG).rename(folder / _LOG)
    return read_files(folder, _KEPT)


def read_files(folder: Path, patterns: Iterable[str] = ("*",)) -> Files:
    return {str(path.relative_to(folder)): path.read_bytes() for each in patterns for path in folder.glob(each)}


def write_files(folder: Path, files: Files) -> None:
    """Make a new folder, which appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        for name, content in files.items():
            container.write_atomically(draft / name, content)
        draft.rename(folder)


@contextlib.contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    logger = logging.getLogger("robot_rl")
    with contextlib.closing(logging.FileHandler(path, encoding="utf-8")) as handler:
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)

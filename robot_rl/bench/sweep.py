"""Spreads a benchmark's runs over a Ray cluster, and writes what comes back."""

import contextlib
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray import exceptions

from robot_rl.bench import worker
from robot_rl.bench.demos import shared_folder
from robot_rl.bench.locks import try_lock
from robot_rl.bench.plan import FINISHED, BenchRun, Outcome
from robot_rl.bench.results import Result
from robot_rl.bench.worker import Files, read_files, write_files
from robot_rl.core import signals
from robot_rl.core.errors import RobotRLError
from robot_rl.core.signals import Quit

_ATTEMPTS = 4
_POLL_SECONDS, _CANCEL_SECONDS, _FETCH_SECONDS = 0.5, 10.0, 600.0
_NO_NODE_SECONDS = 600.0  # long enough for an autoscaler to bring one
_LOST = (
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.LocalRayletDiedError,
    exceptions.OutOfMemoryError,
    exceptions.ObjectLostError,
)
# We retry, and not Ray, so that the log can say so.
_work = ray.remote(max_retries=0)(worker.work)
_log = logging.getLogger(__name__)


@dataclass
class _Call:
    """One run's training, or the recording of the demos that several runs wait for."""

    runs: list[BenchRun]
    records: bool
    attempts: int = 0

    @property
    def name(self) -> str:
        run = self.runs[0]
        return f"the demos of {run.task}-{run.config.seed}" if self.records else run.name

    @property
    def needs(self) -> dict[str, int]:
        agent = self.runs[0].config.agent
        return {"CPU": 1, "GPU": 0} if self.records else {"CPU": agent.threads or 1, "GPU": int(agent.device == "cuda")}


class Sweep:
    """Only this process touches `root` and the results. Each set of demos is recorded once, and sent to its runs."""

    def __init__(self, root: Path, may_grow: bool) -> None:
        """Only a cluster that `may_grow` is given time to bring a node that it lacks."""
        self._root, self._patience = root, _NO_NODE_SECONDS if may_grow else 0.0
        root.mkdir(parents=True, exist_ok=True)
        self._calls: dict[Any, _Call] = {}
        self._demos: dict[Path, Any] = {}
        self._no_node_since: float | None = None

    def carry_out(self, runs: Sequence[BenchRun]) -> Iterator[tuple[BenchRun, Outcome]]:
        """Each run as it ends. A signal drops those under way, and raises `Quit`."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._cancel)
            sets: dict[Path, list[BenchRun]] = {}
            for run in runs:
                if stack.enter_context(try_lock(run.result_path)) and not run.is_finished():
                    sets.setdefault(shared_folder(run, self._root), []).append(run)
                else:
                    yield run, None
            cores = ray.cluster_resources().get("CPU", 0)
            _log.info("Ray has %d cores for %d runs.", cores, sum(map(len, sets.values())))
            for folder, sharing in sets.items():
                if sharing[0].config.demo_episodes and not folder.exists():
                    self._submit(_Call(sharing, records=True))
                else:
                    self._train(sharing)
            while self._calls:
                done = ray.wait(list(self._calls), timeout=_POLL_SECONDS)[0]
                if done:
                    yield from self._collect(done[0])
                elif signals.stop_requested():
                    raise Quit
                else:
                    self._check_nodes()

    def _train(self, runs: list[BenchRun]) -> None:
        folder = shared_folder(runs[0], self._root)
        self._demos[folder] = ray.put(read_files(folder))
        for run in runs:
            self._submit(_Call([run], records=False))

    def _submit(self, call: _Call) -> None:
        run, call.attempts = call.runs[0], call.attempts + 1
        step = worker.record if call.records else worker.train
        demos = {} if call.records else self._demos[shared_folder(run, self._root)]
        task = _work.options(name=call.name, num_cpus=call.needs["CPU"], num_gpus=call.needs["GPU"])
        self._calls[task.remote(step, worker.describe(run), demos)] = call

    def _collect(self, reference: Any) -> Iterator[tuple[BenchRun, Outcome]]:
        call = self._calls.pop(reference)
        try:
            answer = ray.get(reference, timeout=_FETCH_SECONDS)
        except _LOST as error:
            answer = f"Its worker was lost {call.attempts} times, last with {type(error).__name__}."
            if call.attempts < _ATTEMPTS:
                _log.warning("Lost the worker of %s (%s), which starts again.", call.name, type(error).__name__)
                self._submit(call)
                return
        except exceptions.RayError as error:  # a bug, or a worker without robot_rl
            _log.error("%s", error)
            answer = f"Its worker failed: {str(error).strip().splitlines()[-1]}"
        if isinstance(answer, str):
            yield from ((run, RobotRLError(answer)) for run in call.runs)
        elif call.records:
            self._keep_demos(shared_folder(call.runs[0], self._root), answer)
            self._train(call.runs)
        else:
            yield call.runs[0], self._keep_run(call.runs[0], answer)

    def _keep_demos(self, folder: Path, files: Files) -> None:
        try:
            write_files(folder, files)
        except OSError:
            if not folder.exists():  # else another benchmark has recorded the set meanwhile
                raise

    def _keep_run(self, run: BenchRun, files: Files) -> Result:
        folder = next(path for path in run.folders(self._root) if not path.exists())
        write_files(folder, files)
        result = Result.read(folder / FINISHED).model_copy(update={"run_folder": folder.name})
        result.write(run.result_path)
        result.write(folder / FINISHED)
        return result

    def _check_nodes(self) -> None:
        """Ray would wait for ever for a node that is large enough."""
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        needs = [call.needs for call in self._calls.values()]
        if any(
            node.get("CPU", 0) >= each["CPU"] and node.get("GPU", 0) >= each["GPU"] for each in needs for node in nodes
        ):
            self._no_node_since = None
            return
        problem = f"No Ray node has what a run needs, {needs[0]}, for agent.threads and agent.device"
        if self._no_node_since is None and self._patience:
            self._no_node_since = time.monotonic()
            _log.warning("%s. Waiting up to %.0f s for one.", problem, self._patience)
        if self._no_node_since is None or time.monotonic() - self._no_node_since > self._patience:
            raise RobotRLError(f"{problem}. The same command goes on from the finished runs.")

    def _cancel(self) -> None:
        """An interrupted call removes its folder, which a killed one cannot."""
        for reference in self._calls:
            ray.cancel(reference)
        if self._calls:
            ray.wait(list(self._calls), num_returns=len(self._calls), timeout=_CANCEL_SECONDS)

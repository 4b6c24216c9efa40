"""`robot-rl bench` on real Ray nodes, all on loopback."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import ROOT, TINY, alive, wait_for

from robot_rl.bench import worker
from robot_rl.bench.plan import plan
from robot_rl.bench.results import Result

SMALL = [*TINY[1:], "camera.names=[wrist_1]", "task.max_steps=30", "stop.robot_minutes=0.1", "log.snapshot_seconds=3"]
BENCH = ["bench", "tasks=[reach]", *SMALL]
LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000"}
LISTEN = "0A"


@pytest.fixture
def own_disk():
    """Makes the environment of a process with one core and a temporary folder that no other uses."""
    with contextlib.ExitStack() as stack:

        def own_disk(**variables):
            # Not under tmp_path, which is too long for the names of Ray's sockets.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="", ignore_cleanup_errors=True))
            return {**os.environ, "TMPDIR": folder, "RAY_OVERRIDE_RESOURCES": '{"CPU": 1}', **variables}

        yield own_disk


def family(pid):
    """A process and all that descend from it."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parents[int(path.name)] = int((path / "stat").read_bytes().rpartition(b")")[2].split()[1])
    found = [pid]
    for parent in found:
        found += [child for child in parents if parents[child] == parent]
    return found


def listening_on(pids):
    sockets = set()
    for link in (link for pid in pids for link in Path(f"/proc/{pid}/fd").glob("*")):
        with contextlib.suppress(OSError):
            sockets.add(os.readlink(link))
    tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {row[1].split(":")[0] for row in rows if row[3] == LISTEN and f"socket:[{row[9]}]" in sockets}


def wait_for_a_run(bench, environment, pattern):
    wait_for(lambda: any(Path(environment["TMPDIR"]).glob(pattern)) or bench.process.poll() is not None, 240)
    assert bench.process.poll() is None, bench.log


@pytest.mark.timeout(600)
def test_two_nodes_give_the_results_of_a_serial_run_though_one_is_killed(own_disk, start, cli, tmp_path):
    shared = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    second = own_disk()
    script = ROOT / "tests" / "support" / "devices" / "ray_nodes.py"
    nodes = start(script, second["TMPDIR"], program=[sys.executable], env=own_disk(**shared))
    cli(*BENCH, "seeds=[0,100]", "out=serial", "run_dir=serial_runs")
    address, raylet = nodes.wait_for_log(r"head (\S+), second (\d+)\n", 180).groups()

    bench = start(*BENCH, "seeds=[0,100]", "out=ray", "run_dir=runs", f"ray={address}", env=own_disk(**shared))
    wait_for_a_run(bench, second, "robot_rl_*/reach-*/snapshots")
    victims = family(int(raylet))
    addresses = listening_on(family(nodes.process.pid) + family(bench.process.pid))
    for pid in victims:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    summary = bench.finish(seconds=300)

    assert addresses
    assert addresses <= LOOPBACK
    assert "Lost the worker of reach-default-" in bench.log
    assert (summary["trained"], summary["unfinished"]) == (2, [])
    for name, kind in (("reach-default-0.json", "test"), ("reach-default-100.json", "tuning")):
        serial, spread = (Result.read(tmp_path / out / name) for out in ("serial", "ray"))
        assert {key.partition(".")[0] for key in serial.differences(spread)} <= {"cpu_seconds", "run_folder", "commit"}
        assert spread.seed_kind == kind
        policies = tmp_path / "serial_runs" / serial.run_folder, tmp_path / "runs" / spread.run_folder
        assert len({(folder / "policy.safetensors").read_bytes() for folder in policies}) == 1
    assert cli(*BENCH, "seeds=[0,100]", "out=ray", "run_dir=runs")["trained"] == 0


@pytest.mark.timeout(400)
def test_a_local_ray_keeps_to_loopback_and_a_signal_leaves_nothing(own_disk, start, tmp_path):
    environment = own_disk()
    bench = start(*BENCH, "seeds=[0]", "demo_episodes=1000", "out=results", "ray=local", env=environment)
    wait_for_a_run(bench, environment, "*/robot_rl_*/demos/*")
    processes = family(bench.process.pid)
    addresses = listening_on(processes)
    commands = subprocess.run(["cat", *(f"/proc/{pid}/cmdline" for pid in processes)], capture_output=True).stdout
    bench.process.terminate()
    summary = bench.finish()

    assert addresses
    assert addresses <= LOOPBACK
    assert b"raylet" in commands
    assert b"dashboard/dashboard.py" not in commands
    assert (summary["stopped_by"], summary["unfinished"]) == ("signal", ["reach-default-0"])
    wait_for(lambda: not any(map(alive, processes)))
    assert not any(Path(environment["TMPDIR"]).iterdir())
    assert not any((tmp_path / "results").iterdir())


def test_an_address_without_a_cluster_is_named(cli):
    with socket.socket() as ours:  # bound, so nobody else can be there, and not listening
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        error = cli(*BENCH, "out=results", f"ray={address}", fails=True)["error"]
    assert f"No Ray cluster answers at ray={address}" in error


def test_a_worker_names_a_key_or_a_file_that_it_lacks(tmp_path):
    (run,) = plan(["reach"], ["default"], [0], SMALL, "reached", tmp_path)
    newer, own_code = worker.describe(run), worker.describe(run)
    newer["config"]["agent"]["later_key"] = 1
    own_code["config"]["task"]["scene"] = f"{tmp_path}/scene.py:Mine"
    assert "agent.later_key" in worker.work(worker.record, newer, {})
    assert f"{tmp_path}/scene.py" in worker.work(worker.record, own_code, {})

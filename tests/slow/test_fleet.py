"""Cells and a learner as separate commands: on loopback, and across a bad link between two network namespaces."""

import os
import signal
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from helpers import TINY, unique_namespace, wait_for
from machines import Machine, Wire, can_make_machines
from probe import probing
from std_msgs.msg import UInt8MultiArray

from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.link.authentication import Signer
from robot_rl.data.link.transfer import WEIGHTS
from robot_rl.data.weights import Weights
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED
from robot_rl.runs.run_folder import RunFolder

KEY = b"k" * 32
SHARED = [*(each for each in TINY if not each.startswith("eval_episodes")), "robot=twin"]
CELL = ["train", *SHARED, "eval_episodes=0", "task.max_steps=10", "stop.robot_minutes=100"]


@pytest.fixture
def fleet(tmp_path):
    (tmp_path / "lab.key").write_bytes(KEY + b"\n")
    return [f"fleet.key_file={tmp_path}/lab.key", f"fleet.name={unique_namespace()}"]


def ids(*stores):
    return sorted(stored.id for store in stores for stored in store.episodes())


def interrupt(command):
    command.process.send_signal(signal.SIGINT)
    return command.finish()


@pytest.mark.timeout(300)
def test_cells_join_and_leave_one_learner_and_take_only_its_weights(start, fleet, tiny_run, tmp_path):
    left, right, hub = (RunFolder(tmp_path / name) for name in ("left", "right", "hub"))
    first = start(*CELL, *fleet, "fleet.cell=left", "run_dir=left", f"demos={tiny_run}/demos")
    learner = start("learn", *SHARED, *fleet, "run_dir=hub")
    wait_for(left.episodes.paths, 120)
    os.kill(first.pid_of("uplink"), signal.SIGKILL)
    visit = start(
        *CELL, *fleet, "fleet.cell=right", "run_dir=right", "seed=1", "demo_episodes=0", "stop.robot_minutes=0.1"
    )
    visitor = visit.finish()
    assert (visitor["unsent"], visitor["demos"]) == (0, 0)
    assert min(stored.info.policy_version for stored in right.episodes.episodes()) > 5

    def versions():
        return {stored.info.policy_version for stored in left.episodes.episodes()}

    with probing(first.namespace) as probe:
        probe.expect(lambda: "right" in probe.learner.content.get("cells", ()))
        sender = {key: probe.learner.content[key] for key in ("run_id", "session")}
        topics = (f"/{sender['run_id']}/{WEIGHTS}", WEIGHTS)  # to the uplink, and straight to the actor
        publishers = [probe.create_publisher(UInt8MultiArray, topic, LATCHED) for topic in topics]
        weights, forged = Weights.read(left.policy)[0], []
        probe.create_timer(0.05, lambda: [each.publish(forged[-1]) for each in publishers if forged])

        def forge(version, key, session):
            blob = replace(weights, version=version).pack(**sender | {"session": session}, sequence=version)
            forged.append(messages.bytes_message(Signer(key).sign(WEIGHTS, blob)))
            count = len(left.episodes.paths())
            probe.expect(lambda: len(left.episodes.paths()) > count + 1)

        forge(1_000_001, b"x" * 32, sender["session"])
        forge(1_000_002, KEY, "of an earlier run")
        forge(1_000_003, KEY, sender["session"])
        probe.expect(lambda: max(versions()) > 1_000_000)
    assert {version for version in versions() if version > 1_000_000} == {1_000_003}
    assert f"Ignored a message on {WEIGHTS}: it was not made with the key" in first.log

    stayer, summary = interrupt(first), interrupt(learner)
    assert ids(EpisodeStore(hub.learner / "episodes")) == ids(left.demos, left.episodes, right.episodes)
    for name, cell in (("left", stayer), ("right", visitor)):
        assert summary["cells"][name] == {key: cell[key] for key in ("episodes", "robot_minutes")}


@pytest.mark.timeout(300)
def test_a_learner_starts_from_a_policy_and_a_cell_brings_the_old_episodes(start, fleet, tiny_run, tmp_path):
    cell, hub = RunFolder(tmp_path / "cell"), RunFolder(tmp_path / "hub")
    learner = start("learn", f"init={tiny_run}", "robot=twin", *fleet, "run_dir=hub")
    short = ["eval_episodes=0", "task.max_steps=10", "stop.robot_minutes=0.05"]
    result = start("train", f"data={tiny_run}", "agent=warm", *short, *fleet, "run_dir=cell").finish()
    interrupt(learner)
    assert (result["demos"], result["unsent"], result["old_episodes"] > 2) == (0, 0, True)
    assert ids(EpisodeStore(hub.learner / "episodes")) == ids(cell.prior, cell.episodes)
    first, given = (Weights.read(path)[0] for path in (min(cell.path.glob("snapshots/*")), RunFolder(tiny_run).policy))
    assert all(np.array_equal(first.arrays[name], array) for name, array in given.arrays.items())


@pytest.mark.skipif(not can_make_machines(), reason="needs root, for network namespaces")
@pytest.mark.timeout(300)
def test_every_episode_crosses_a_bad_link_and_a_partition_once(fleet, tiny_run, tmp_path):
    with ExitStack() as stack:
        robot, gpu = (stack.enter_context(closing(Machine(tmp_path / name))) for name in ("robot", "gpu"))
        wire = stack.enter_context(closing(Wire(robot, gpu, loss=0.05, delay=0.05)))
        run, copies = RunFolder(robot.folder / "run"), EpisodeStore(gpu.folder / "run" / "learner" / "episodes")
        learner = gpu.start("learn", *SHARED, *fleet, f"fleet.peers=[{wire.ADDRESSES[0]}]", "run_dir=run")
        cell = robot.start(
            *CELL,
            *fleet,
            f"fleet.peers=[{wire.ADDRESSES[1]}]",
            "run_dir=run",
            "recovery.learner_seconds=11",
            f"demos={tiny_run}/demos",
        )
        wait_for(run.episodes.paths, 120)

        sockets = robot.run("ss", "--no-header", "--listening", "--numeric", "--processes", "--udp", "--tcp").decode()
        exposed = [line for line in sockets.splitlines() if not line.split()[4].startswith("127.")]
        assert exposed
        assert all(f"pid={cell.pid_of('uplink')}," in line for line in exposed)

        wire.cut = True
        cell.wait_for_log("Paused: the learner has been silent")
        assert "The learner is silent. Episodes are kept" in cell.log
        kept = ids(run.episodes)
        assert set(kept) - set(ids(copies))
        wire.cut = False
        wait_for(lambda: set(kept) < set(ids(copies)))
        interrupt(cell)
        again = robot.start("train", "run_dir=run", "stop.robot_minutes=0.01").finish()  # it only sends what is left
        assert again["unsent"] == 0
        assert interrupt(learner)["episodes"] == again["episodes"]
        assert ids(copies) == ids(run.demos, run.episodes)
        assert len(copies.paths()) == len(ids(copies))

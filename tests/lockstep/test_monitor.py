"""The monitor, calibrated on the simulated operator's demos of the peg, and what an exported policy carries."""

import shutil
from contextlib import closing

import numpy as np
import pytest
from helpers import SPEC, TINY, numbered_episode
from skill_cell import CAMERA_FAULTS, SkillCell
from steady_policies import steady_policy

from robot_rl import Skill
from robot_rl.acting.status import ActorStatus
from robot_rl.core.seeds import start_seed
from robot_rl.data import exported
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs import skill_export
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.runs.skills import DETECTORS, MONITOR
from robot_rl.settings.loading import load_config
from robot_rl.skills.acceptance import caught_faults, first_alarm
from robot_rl.skills.calibration import calibrate, pack_monitor

_CALIBRATION = 12


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    store, config, status = EpisodeStore(tmp_path_factory.mktemp("demos")), load_config(), ActorStatus()
    with closing(LockstepRobot(config, status, demonstrate=True)) as robot:
        actor = build_actor(config, robot, status)
        for index in range(_CALIBRATION + 3):
            store.add(actor.run_episode(None, "demo", index, start_seed("demo", 0, index)))
    return store.episodes()


@pytest.fixture(scope="module")
def monitor(demos):
    return calibrate(demos[0].info.spec, demos[:_CALIBRATION])


@pytest.fixture(scope="module")
def cell(monitor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    policy = steady_policy(folder / "down.onnx", [0, 0, 0.4, 0, 0, 0], files={MONITOR: pack_monitor(monitor)})
    with SkillCell(f"skills.down={policy}", f"out={folder}", "serve.max_failures=99", "task.max_steps=12") as cell:
        yield cell


@pytest.mark.parametrize(("takeovers", "seconds"), [((), 1.2 * 2.9), ((35,), 0.95)])
def test_a_stall_that_the_operator_ended_does_not_lengthen_the_wait_for_progress(tmp_path, takeovers, seconds):
    store = EpisodeStore(tmp_path)
    for index in range(6):
        episode = numbered_episode(steps=40, ending="success", index=index, takeovers=() if index else takeovers)
        stalled_steps = 1 if index else 30
        episode.observations["state"][stalled_steps:, 0] = 0.01 * np.arange(1, 42 - stalled_steps)
        store.add(episode)
    assert calibrate(SPEC, store.episodes()).limit("still") == pytest.approx(seconds)


def test_new_sound_episodes_raise_no_alarm_unless_a_fault_is_put_in(demos, monitor):
    fresh = [each.load() for each in demos[_CALIBRATION:]]
    assert [first_alarm(monitor, episode) for episode in fresh] == [None] * 3
    caught = caught_faults(monitor, fresh)
    assert caught.pop("swapped") >= 2  # of a hole in the middle, these two views look alike
    assert caught == {"covered": 3, "frozen": 3, "moved": 3}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [*((fault, "camera") for fault in CAMERA_FAULTS), ("missing", "unfamiliar"), ("other_colour", "unfamiliar")],
)
def test_a_fault_ends_the_call_at_the_start_and_names_its_kind(cell, fault, reason):
    cell.reset("down")
    start, heights = cell.position[2], []
    cell.inflict(fault, np.random.default_rng(0))
    assert cell.run("down", lambda: heights.append(cell.position[2])).reason == reason
    assert bool(heights) == (fault == "frozen"), "only a frozen view takes motion to show"
    assert abs(cell.position[2] - start) < 0.004


def test_without_a_fault_the_same_call_runs_to_its_end(cell):
    cell.reset("down")
    assert cell.run("down").reason == "timeout"


def test_an_export_carries_its_monitor_and_a_detector_for_the_operators_button(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(skill_export, "UPDATES", 5)
    cli("train", *TINY, "demo_episodes=6", "eval_episodes=0", "transport=local", "stop.robot_minutes=0.02", "run_dir=a")
    weights, context = exported.Weights.read(tmp_path / "a/policy.safetensors")
    config = context["config"] | {"reward": {"kind": "button"}, "transport": "ros"}
    (tmp_path / "a/policy.safetensors").write_bytes(weights.pack(config=config))
    result = cli("export", "policy=a", "out=skill.onnx")
    assert result["monitor"]
    assert result["detectors"][0]["successes"] == 1
    shutil.rmtree(tmp_path / "a")
    assert exported.carried(tmp_path / "skill.onnx", DETECTORS[0])
    assert Skill(tmp_path / "skill.onnx").cameras == ["wrist_1", "wrist_2"]

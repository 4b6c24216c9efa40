"""What `eval` and `deploy` check beside the policy: its cameras, its task and the disk."""

import shutil

import numpy as np
import pytest
from helpers import ROOT

from robot_rl.evaluation.camera_faults import CameraWatch
from robot_rl.twin.cameras import Cameras

POLICY = f"policy={ROOT}/tests/formats/1/policy.onnx"
LIT, DARK = np.full((8, 8, 3), 100, np.uint8), np.zeros((8, 8, 3), np.uint8)


def watch(frames, metres_a_step, **options):
    watch, reasons = CameraWatch(["eye"], **options), []
    for step, frame in enumerate(frames):
        info = {"stamp": step / 10, "pose": [metres_a_step * step, 0, 0, 1, 0, 0, 0]}
        reasons.append(watch.reason({"eye": frame}, info))
    return reasons


def test_a_repeated_frame_is_a_fault_once_the_arm_has_moved():
    reasons = watch([LIT] * 12, 0.005)
    assert not any(reasons[:10])
    assert "'eye' stays the same" in reasons[10]
    assert not any(watch([LIT] * 30, 0.0))
    assert not any(watch([LIT] * 30, 0.005, may_stand_still=["eye"]))
    assert not any(watch([LIT + step // 5 for step in range(30)], 0.005))


def test_a_dark_view_is_a_fault_unless_it_is_brief():
    assert "'eye' is dark" in watch([DARK], 0)[0]
    assert not any(watch([LIT, DARK, DARK, LIT], 0))
    assert "'eye' is dark" in watch([LIT, *[DARK] * 7], 0)[-1]


def test_a_policy_takes_no_step_with_its_lenses_covered(cli, tmp_path):
    assert "is dark" in cli("eval", POLICY, "episodes=1", "robot.blank_cameras=true", "out=kept", fails=True)["error"]
    assert not list(tmp_path.glob("kept/*.safetensors"))


def test_trials_with_a_frozen_camera_end_by_naming_it(cli, monkeypatch):
    capture, first = Cameras.capture, {}
    monkeypatch.setattr(Cameras, "capture", lambda self: first or first.update(capture(self)) or first)
    pushes = np.array([1, 0, 0, 0, 0, 0], np.float32)
    monkeypatch.setattr("robot_rl.acting.policies.onnx_policy.OnnxPolicy.act", lambda self, observation: pushes)
    error = cli("eval", POLICY, "episodes=3", "task.max_steps=30", fails=True)["error"]
    assert "'wrist_1' stays the same" in error


def test_a_policy_on_another_task_is_warned_of_by_its_own(cli):
    cli("eval", POLICY, "episodes=1", "task.max_steps=1")
    assert "was trained on" not in cli.log
    cli("eval", POLICY, "episodes=1", "task=pcb_insert", "task.max_steps=1")
    assert "was trained on the task 'reach', not on 'pcb_insert'" in cli.log


@pytest.mark.parametrize(
    "command", [["eval", POLICY], ["classifier", "task=reach", "camera.size=16"]], ids=["eval", "collect"]
)
def test_no_episode_begins_without_room_to_store_it(cli, tmp_path, command):
    needed = f"recovery.free_gb={shutil.disk_usage(tmp_path).free / 1e9 + 100:.0f}"
    assert "recovery.free_gb" in cli(*command, "out=kept", needed, "robot.patience=0.1", fails=True)["error"]

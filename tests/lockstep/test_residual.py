"""Residual RL: any frozen base, in its own process, with a correction on top."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import ROOT, SMALL_AGENT, SPEC, TINY, TINY_CONFIG

from robot_rl.acting.policies import base_player
from robot_rl.acting.policies.residual import ResidualPolicy
from robot_rl.control.workspace import Box
from robot_rl.core.episode import BASE_ACTIONS
from robot_rl.core.errors import RobotRLError
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.process import open_base
from robot_rl.runs.lineage import Lineage
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder

BASES = ROOT / "tests" / "support" / "devices" / "bases.py"
SHORT = [*TINY, "transport=local", "stop.robot_minutes=0.1", "task.max_steps=12", "agent.warmup_steps=0"]
BLANK = SPEC.blank_observation()


def base(name, **settings):
    return open_base(
        BaseSettings(policy=name if "/" in name else f"{BASES}:{name}", **settings), TINY_CONFIG, real_time=False
    )


def play(player, steps):
    return [round(float(player.act(BLANK)[0]), 2) for _ in range(steps)]


def test_chunks_are_played_in_order_clipped_and_dropped_by_a_takeover():
    player = base("chunks")
    assert play(player, 6) == [0.3, 0.6, 0.9, 1.0, 0.3, 0.6]
    player.interrupt()
    assert play(player, 1) == [0.3]
    assert play(base("chunks", chunk=2), 4) == [0.3, 0.6, 0.3, 0.6]


def test_a_callable_with_a_memory_is_reset_for_each_episode():
    player = base("counting")
    assert play(player, 3) == [0.1, 0.2, 0.3]
    player.begin()
    assert play(player, 2) == [0.1, 0.2]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("too_short", r"shape \(3,\), not \(6,\)"),
        ("not_finite", "NaN"),
        ("in_degrees", "answers 90, and our actions run from -1 to 1"),
        ("raises", r"KeyError: 'wrist_9' \(.*bases.py, line \d+\)"),
        ("dies", "has ended"),
        ("nobody", "does not exist"),
    ],
)
def test_a_faulty_base_is_named_before_it_can_move_anything(name, cause):
    with pytest.raises(RobotRLError, match=cause):
        base(name)


def test_a_base_that_falls_silent_times_out():
    with pytest.raises(RobotRLError, match=r"agent\.base\.timeout"):
        base("hangs", timeout=0.3).act(BLANK | {"state": BLANK["state"] + 1})


class LatePolicy:
    """Answers after `latency` on a clock that only waits and steps move. An action is the step that it is meant for."""

    history, absolute, steering = 1, False, None

    def __init__(self, latency, length):
        self.now, self.step, self.latency, self._length = 0.0, 0, latency, length

    def ask(self, moments, first):
        self._due, self._first = self.now + self.latency, self.step

    def answer(self, seconds, steer):
        self.now = max(self.now, min(self.now + seconds, self._due))
        if self.now < self._due:
            return None
        return np.repeat(1 + self._first + np.arange(self._length, dtype=np.float32), 6).reshape(-1, 6)


def play_in_real_time(monkeypatch, latency, length):
    source, played = LatePolicy(latency, length), []
    monkeypatch.setattr(base_player, "time", type("Clock", (), {"monotonic": lambda: source.now}))
    player = base_player.BasePlayer(source, SPEC, chunk=1000, timeout=10, real_time=True)
    for step in range(60):
        source.now = began = step * SPEC.period
        source.step = step
        played.append(int(player.act(BLANK)[0]))
        assert source.now - began <= 0.11 * SPEC.period * (latency < 0.01)
    return played


def test_a_slow_base_holds_the_arm_at_first_and_then_keeps_ahead(monkeypatch):
    played = play_in_real_time(monkeypatch, latency=0.35, length=12)
    assert played[:6] == [0, 0, 0, 0, 1, 2]
    assert played[20:] == list(range(21, 61))


def test_a_slow_base_with_single_actions_alternates_with_holds(monkeypatch):
    assert play_in_real_time(monkeypatch, latency=0.15, length=1)[:6] == [0, 0, 1, 0, 0, 4]


def test_a_quick_base_is_asked_at_the_very_step(monkeypatch):
    assert play_in_real_time(monkeypatch, latency=0.005, length=1) == list(range(1, 61))


class Pushing:
    version = 1

    def act(self, observation):
        return np.full(6, -1, np.float32)


def test_no_correction_moves_the_arm_while_the_base_has_no_answer():
    source = LatePolicy(latency=0.35, length=4)
    policy = ResidualPolicy(Pushing(), base_player.BasePlayer(source, SPEC, chunk=4, timeout=10, real_time=True))
    assert not policy.act(BLANK).any()
    source.now = 0.4
    assert policy.act(BLANK)[0] == -1


def test_the_correction_takes_over_once_the_tool_has_entered_the_hard_part():
    policy = ResidualPolicy(Pushing(), base("chunks"), Box(low=(0, 0, 0), high=(1, 1, 0.05)))

    def corrected(height):
        policy.observe({"pose": [0.5, 0.5, height, 1, 0, 0, 0]})
        return policy.act(BLANK)[0] == -1

    assert [corrected(height) for height in (0.2, 0.1, 0.04, 0.1)] == [False, False, True, True]
    policy.begin()
    assert not corrected(0.1)


def test_the_hard_part_is_found_where_the_base_fails(cli, tmp_path):
    (tmp_path / "down.py").write_text("def act(observation):\n    return [0, 0, 1, 0, 0, 0]\n")
    peg = ["base=down.py:act", "camera=none", "task.max_steps=15"]
    assert cli("eval", *peg, "episodes=3", "out=tried")["successes"] == 0
    short = ["transport=local", "stop.robot_minutes=0.01", "eval_episodes=0"]
    cli("train", *peg, *short, "hard_part=tried", "run_dir=run")
    box = Box(**RunFolder(Path("run")).stored_config()["agent"]["base"]["hard_part"])
    assert box.depth((0.5, 0, 0.04)) > 0  # the block's face
    assert box.depth((0.5, 0, 0.084)) < 0  # the start
    cli("record", "camera=none", "transport=local", "episodes=1", "out=demos")
    assert "no hard part" in cli("train", *peg, *short, "hard_part=demos", fails=True)["error"]


def write_model(path, name):
    """Someone else's model: the first six values of a batch of states."""
    graph = f"""<ir_version: 8, opset_import: ["": 17]>
    base (float[N, 18] {name}) => (float[N, 6] out) <int64[6] columns = {{0, 1, 2, 3, 4, 5}}>
    {{ out = Gather <axis = 1> ({name}, columns) }}"""
    onnx.save(onnx.parser.parse_model(graph), path)
    return str(path)


def test_a_foreign_onnx_model_is_fed_by_the_names_of_its_inputs(tmp_path):
    state = np.linspace(-0.5, 0.5, 18, dtype=np.float32)
    assert base(write_model(tmp_path / "a.onnx", "state")).act(BLANK | {"state": state}) == pytest.approx(state[:6])
    with pytest.raises(RobotRLError, match=r"wants 'proprio'.*state \(float32"):
        base(write_model(tmp_path / "b.onnx", "proprio"))


def test_given_demos_are_labelled_once_even_by_a_base_that_answers_at_random(cli, tiny_run):
    arguments = ["train", f"base={BASES}:at_random", f"demos={tiny_run}", *SHORT, "run_dir=run"]
    assert cli(*arguments)["demos"] == cli(*arguments)["demos"] == 2
    run = RunFolder(Path("run"))
    for stored in run.demos.episodes() + run.episodes.episodes():
        assert stored.load().extras[BASE_ACTIONS].all()


def test_a_base_that_cannot_work_leaves_no_run(cli):
    assert "shape" in cli("train", f"base={BASES}:too_short", *SHORT, "run_dir=run", fails=True)["error"]
    assert "base= is missing" in cli("train", "agent=residual", *SHORT, "run_dir=run", fails=True)["error"]
    assert "does not exist" in cli("train", "base=nothing.onnx", *SHORT, "run_dir=run", fails=True)["error"]
    assert not Path("run").exists()


def test_the_base_works_the_gripper(cli, tmp_path):
    (tmp_path / "grip.py").write_text("def act(observation):\n    return [0, 0, 0, 0, 0, 0, -1]\n")
    small = [*SMALL_AGENT, "eval_episodes=0", "teleop=none", "task.max_steps=12", "stop.robot_minutes=0.15"]
    cli("train", "task=relocate", "base=grip.py:act", "transport=local", *small, "agent.warmup_steps=0", "run_dir=run")
    episode = RunFolder(Path("run")).episodes.episodes()[0].load()
    assert (episode.actions[:, 6] == -1).all()
    assert "nothing to clone" not in cli.log


def test_a_candidate_brings_its_base_into_service(cli, tiny_run, tmp_path):
    cli("export", f"policy={tiny_run}", "out=first.onnx")
    cli("train", "base=first.onnx", *SHORT, "stop.robot_minutes=0.02", "run_dir=run")
    cli("export", "policy=run", "out=shipped/second.onnx")
    Lineage(tmp_path / "served").begin(tmp_path / "first.onnx")
    candidate = cli("update", "path=served", "policy=shipped/second.onnx")["candidate"]
    for folder in ("run", "shipped"):
        shutil.rmtree(folder)
    assert load_policy(Path(candidate)).act(BLANK) == pytest.approx(load_policy(Path("first.onnx")).act(BLANK))

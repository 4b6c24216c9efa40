"""Served skills on a lockstep twin: calls, chains, failures, and what becomes of them."""

import json
from contextlib import ExitStack

import numpy as np
import pytest
from skill_cell import SkillCell
from steady_policies import LOWER, SHIFT, steady_policy

from robot_rl import ArmState, Pose, Skill
from robot_rl.core.pose import norm
from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.sources import find_episodes

ASTRAY = ([0.8, 0, 0, 0, 0, 0], *LOWER[1:])


@pytest.fixture
def serve(tmp_path):
    """Takes each skill's action and overrides, under its name."""
    with ExitStack() as stack:

        def serve(*arguments, operator=False, **skills):
            files = [f"skills.{name}={steady_policy(tmp_path / f'{name}.onnx', *skills[name])}" for name in skills]
            return stack.enter_context(SkillCell(*files, *arguments, f"out={tmp_path}/served", operator=operator))

        yield serve


def test_a_chain_runs_each_skill_under_its_own_workspace_gains_and_crop(serve, tmp_path):
    cell, gains = serve("skills.job=[lower,shift]", lower=LOWER, shift=SHIFT), set()
    cell.reset("job")
    assert cell.run("job", lambda: gains.add(cell.robot.arms[0].controller.gains.stiffness)).success
    assert gains == {2000, 1500}
    cell.robot.idle(0.5)
    assert cell.position[1] < -0.05
    cell.server.close()
    (kept,) = find_episodes(tmp_path / "served/shift")
    assert kept.info.spec.cameras["wrist_1"].crop == (0.2, 0.2, 0.9, 0.9)


def test_a_call_from_elsewhere_is_refused_without_motion_and_does_not_count(serve):
    cell = serve("serve.max_failures=1", "skills.job=[shift,lower]", lower=LOWER, shift=SHIFT)
    cell.reset("lower")
    before = cell.position
    for _ in range(2):
        outcome = cell.run("job")
        assert (outcome.reason, outcome.message[:22]) == ("outside_start", "In shift. The tool is ")
    cell.robot.idle(0.5)
    assert norm(cell.position - before) < 0.001


def test_a_failure_backs_out_retries_and_at_last_halts_until_a_resume(serve, tmp_path):
    cell = serve("serve.retries=1", "serve.max_failures=2", "task.max_steps=8", astray=ASTRAY)
    cell.reset("astray")
    start, path = cell.position, []
    assert cell.run("astray", lambda: path.append(cell.position)).reason == "timeout"
    assert max(norm(place - start) for place in path) > 0.03
    assert norm(cell.position - start) < 0.008
    assert cell.server.status()["last"]["attempts"] == 2
    assert [cell.run("astray").reason for _ in range(2)] == ["timeout", "halted"]
    assert cell.server.resume().success
    assert cell.run("astray").reason == "timeout"
    cell.server.close()
    assert [each.info.ending for each in find_episodes(tmp_path / "served/astray")] == ["timeout"] * 6


def test_a_policy_that_stands_still_gives_up_even_without_calibration(serve):
    cell = serve(idle=([0] * 6, *LOWER[1:]))
    cell.reset("idle")
    assert cell.run("idle").reason == "no_progress"
    assert cell.server.status()["last"]["seconds"] < 3.5


def test_backing_out_puts_a_part_down_where_it_was_grasped(serve):
    lift = ([0, 0, -0.5, 0, 0, 0, -1], "task=peg_pick", "task.reset.position=[0.5,0.005,0.03]", "camera=none")
    cell, seen = serve("task.max_steps=10", "task.reset.jitter=[0,0,0]", lift=lift), []
    cell.reset("lift")
    fingers = cell.twin.arms[0].fingers
    assert cell.run("lift", lambda: seen.append((cell.position[2], fingers.opening))).reason == "timeout"
    top = int(np.argmax([height for height, _ in seen]))
    assert seen[top][0] > 0.045
    assert all(height < 0.037 for height, opening in seen[top:] if opening > 0.1)
    assert fingers.opening > 0.95


def test_a_cancel_holds_and_a_persons_stop_needs_a_resume(serve):
    cell = serve(lower=LOWER)
    cell.reset("lower")
    assert cell.run("lower", lambda: setattr(cell.server, "cancelled", True)).reason == "cancelled"
    assert cell.robot.arms[0].controller.mode == "hold"
    cell.reset("lower")
    assert cell.run("lower", lambda: cell.robot.stop("someone is near", needs_person=True)).reason == "stopped"
    assert cell.server.reset("lower").reason == "stopped"
    assert cell.server.resume().success
    cell.reset("lower")
    assert cell.run("lower").success


def test_an_operator_who_helps_in_time_finishes_the_call_and_the_episode_is_kept(serve, tmp_path):
    cell = serve("serve.wait_for_help=5", "serve.tolerance=0.1", operator=True, idle=([0] * 6, *LOWER[1:]))
    cell.reset("idle")
    assert cell.run("idle").success
    cell.server.close()
    assert find_episodes(tmp_path / "served/idle")[0].info.takeover_steps


def test_the_archive_samples_successes_and_keeps_failures_within_its_budget(serve, tmp_path):
    cell, folder = serve("serve.keep_gb=0.00002", "serve.max_failures=99", lower=LOWER), tmp_path / "served/lower"
    for call in range(7):
        cell.reset("lower")
        cell.run("lower", lambda fails=call > 1: fails and cell.position[2] < 0.5 and cell.robot.stop("a fault"))
    cell.server.close()
    kept = EpisodeStore(folder).episodes()
    assert sum(each.path.stat().st_size for each in kept) <= 20_000
    assert [each.info.index for each in kept] == list(range(7 - len(kept), 7))
    assert 1 < len(kept) <= 5


def test_a_candidate_takes_over_only_once_it_has_won_and_one_command_goes_back(serve, cli, tmp_path):
    never = ([0] * 6, *LOWER[1:])
    cell = serve("task.max_steps=2", "serve.max_failures=99", "task.goal.tolerance=0.054", skill=never)
    folder, old = f"path={tmp_path}/served/skill", str(tmp_path / "skill.onnx")

    def status():
        return cell.server.status()["skills"]["skill"]

    def trial():
        cell.server.follow_lineages()
        calls = 0
        while "candidate" in status():
            assert status()["policy"] == old
            cell.reset("skill")
            cell.run("skill")
            calls += 1
        return calls

    assert "nothing to go back to" in cli("rollback", folder, fails=True)["error"]
    assert "in service already" in cli("update", folder, f"policy={old}", fails=True)["error"]
    assert "task=shift" in cli("update", folder, f"policy={steady_policy(tmp_path / 'x', *SHIFT)}", fails=True)["error"]
    new = cli("update", folder, f"policy={steady_policy(tmp_path / 'new.onnx', [0, 0, 1, 0, 0, 0], *LOWER[1:])}")
    assert trial() >= 20
    assert status()["policy"] == new["candidate"]
    assert serve("task.max_steps=2", skill=never).server.status()["skills"]["skill"]["policy"] == new["candidate"]
    assert cli("rollback", folder) == {"policy": old}
    cell.server.follow_lineages()
    assert status()["policy"] == old


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "skills.NAME= is missing"),
        (["skills.my-skill=lower.onnx"], "not of the form skills.NAME=POLICY"),
        (["skills.a=lower.onnx", "skills.a=lower.onnx"], "given twice"),
        (["skills.a=lower.onnx", "skills.job=[a,b]"], "Unknown skill in the chain job 'b'"),
        (["skills.a=lowr.onnx"], "Did you mean"),
        (["skills.a=lower.onnx", "reward=button"], "Only the operator's button"),
        (["skills.a=lower.onnx", "skills.b=ur.onnx"], "robot.arm is ur5e there and fr3 here"),
        (["skills.a=lower.onnx", "episodes=3"], "does not use 'episodes'"),
    ],
)
def test_serve_refuses_before_it_writes_anything(cli, tmp_path, arguments, cause):
    steady_policy(tmp_path / "lower.onnx", *LOWER)
    steady_policy(tmp_path / "ur.onnx", *LOWER, "robot.arm=ur5e")
    assert cause in cli("serve", *arguments, fails=True)["error"]
    assert not (tmp_path / "runs").exists()


def test_a_task_begins_where_the_skill_before_it_ends(cli, tmp_path):
    steady_policy(tmp_path / "lower.onnx", *LOWER)
    shift = [override for override in SHIFT[1:] if not override.startswith("agent.")]
    cli("record", *shift, "task.after=lower.onnx", "transport=local", "episodes=2", "out=demos")
    for demo in find_episodes(tmp_path / "demos"):
        assert demo.info.success
        assert norm(np.subtract(demo.info.start_pose[:3], [0.555, 0, 0.46])) < 0.025
        assert demo.info.start_pose[2] > 0.47
    steady_policy(tmp_path / "astray.onnx", *ASTRAY, "task.max_steps=2")
    failed = cli("record", *shift, "task.after=astray.onnx", "transport=local", "out=none", fails=True)
    assert "task.after failed 5 times" in failed["error"]
    assert "another scene" in cli("record", "task.after=lower.onnx", "out=none", fails=True)["error"]


def test_min_success_fails_the_command_and_the_report_shows_the_failures(cli, tmp_path):
    steady_policy(tmp_path / "lower.onnx", *LOWER)
    steady_policy(tmp_path / "astray.onnx", *ASTRAY, "task.max_steps=5")
    assert cli("eval", "policy=lower.onnx", "episodes=2", "min_success=1")["successes"] == 2
    result = cli("accept", "policy=astray.onnx", "episodes=2", "min_success=0.5", "out=report", fails=True)
    assert "0 of 2 trials, which is below min_success=0.5" in result["error"]
    failures = json.loads((tmp_path / "report/report.json").read_text())["failures"]
    assert [(tmp_path / "report" / each["video"]).stat().st_size > 0 for each in failures] == [True, True]
    assert "**Not accepted.**" in (tmp_path / "report/report.md").read_text()
    assert "not empty" in cli("accept", "policy=lower.onnx", "out=report", fails=True)["error"]


def test_a_skill_runs_in_a_users_own_loop(tmp_path):
    skill = Skill(steady_policy(tmp_path / "shift.onnx", *SHIFT))
    frames = {name: np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8) for name in skill.cameras}
    arm = ArmState(Pose.of([0.555, 0, 0.48], [1, 0, 0, 0]), np.zeros(6), np.zeros(6))
    with pytest.raises(ValueError, match=r"frames\['wrist_1'\]"):
        skill.step(arm, {})
    while command := skill.step(arm, frames):
        arm = ArmState(command.pose, arm.twist, arm.wrench)
        frames["wrist_1"] = np.roll(frames["wrist_1"], 5, axis=0)
    assert skill.outcome.success
    assert arm.pose.position[1] < -0.05
    assert skill.step(arm, frames) is None
    assert skill.outcome.reason == "outside_start"

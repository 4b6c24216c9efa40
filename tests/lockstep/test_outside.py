"""Gymnasium environments from other packages."""

import json
import re
from importlib.util import find_spec
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, SMALL_AGENT, SPEC

from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.core.seeds import start_seed
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs.runner import lockstep_actor
from robot_rl.settings.loading import load_config

AGENT = [key for key in SMALL_AGENT if key.startswith("agent")]
SLIDE = """name: slide
max_steps: 12
gym: {id: Slide-v0, module: test_outside_tasks, success: info.there, expert: "test_outside_tasks:expert"}
"""


@pytest.fixture
def slide(tmp_path):
    (tmp_path / "slide.yaml").write_text(SLIDE)
    return f"task={tmp_path}/slide.yaml"


def episodes(*overrides, action=None, seeds=(1,)):
    """By the expert, or by a policy that always takes `action`."""
    policy = action and SimpleNamespace(version=0, act=lambda observation: np.float32(action))
    with lockstep_actor(load_config(overrides), demonstrate=not policy) as actor:
        return [actor.run_episode(policy, "trial", 0, start_seed("trial", seed, 0)) for seed in seeds]


def test_actions_and_bounded_entries_span_minus_one_to_one_and_the_reward_is_sparse(slide):
    (demo,) = episodes(slide)
    state, spec = demo.observations["state"], demo.info.spec
    assert (spec.arms, spec.pose_size, spec.state_size, spec.action_size) == ({}, 0, 3, 2)
    assert demo.actions[0].tolist() == [-1, 0.5]
    assert state[1, :2].tolist() == [-2, 7.5]  # what the environment got, unscaled for want of bounds
    assert state[1, 2] - state[0, 2] == pytest.approx(-2 / 20)
    assert demo.rewards.tolist() == [0] * (demo.info.steps - 1) + [1]
    assert (demo.info.ending, demo.info.operators, demo.info.total_reward) == ("success", ["scripted_expert"], None)
    assert demo.info.robot_seconds == pytest.approx(demo.info.steps / 10)


def test_a_seed_fixes_the_start_of_an_environment_that_ignores_it(slide):
    first, other, again = (each.observations["state"][0, 2] for each in episodes(slide, seeds=(1, 2, 1)))
    assert first == again != other


def test_an_end_without_success_is_terminal_and_a_time_out_is_not(slide):
    (fell,), (idle,) = episodes(slide, action=[1, 0]), episodes(slide, action=[0, 0])
    assert (fell.info.ending, fell.info.terminal, fell.rewards.any(), fell.takeovers.any()) == ("failure", 1, 0, 0)
    assert (idle.info.ending, idle.info.steps) == ("timeout", 12)
    assert episodes(slide, "task.gym.success=terminated", action=[1, 0])[0].info.success
    assert not episodes(slide, "task.gym.success=reward")[0].info.success


def test_a_repeated_action_stops_at_the_success(slide):
    (single,), (double,) = (episodes(slide, f"task.gym.action_repeat={n}", action=[-0.25, 0]) for n in (2, 4))
    assert (double.info.success, double.info.steps) == (True, (single.info.steps + 1) // 2)
    assert double.observations["state"][-1, 2] == single.observations["state"][-1, 2]


def test_the_policy_sees_only_what_is_selected_and_the_expert_sees_all(slide):
    task = [slide, "task.gym.kwargs.images=[16,32]"]
    (demo,) = episodes(*task, "task.gym.observe=['a[1]',pixels.view1]")
    assert demo.info.success  # the expert steers by x
    assert sorted(demo.observations) == ["pixels_view1", "state"]
    assert demo.observations["state"][1].tolist() == [7.5]
    (whole,), (part,) = (
        episodes("task=pendulum", "task.max_steps=2", *more, action=[1]) for more in ([], ["task.gym.observe=['[1:]']"])
    )
    assert np.array_equal(part.observations["state"], whole.observations["state"][:, 1:])


def test_only_a_success_that_lasts_counts_at_the_last_step(slide):
    last = [slide, "task.gym.success_at=last"]
    (stays,) = episodes(*last)
    assert (stays.info.ending, stays.rewards.tolist()) == ("success", [0] * 11 + [1])
    (passes,), (gone,) = (episodes(*task, action=[-0.5, 0]) for task in ([slide], last))
    assert (passes.info.ending, gone.info.ending, gone.rewards.any()) == ("success", "timeout", False)


def test_an_expert_class_starts_each_episode_afresh(slide):
    for demo in episodes(slide, "task.gym.expert=test_outside_tasks:Counting.act", seeds=(1, 2)):
        assert demo.actions[:3, 0].tolist() == [0, 0, -1]


def test_a_state_beyond_the_networks_range_is_reported(slide, caplog):
    for agent in ("default", "goal"):  # the default scales the state by its demos
        (demo,) = episodes(slide, f"agent={agent}", "task.gym.state=test_outside_tasks:huge_state")
        assert demo.info.spec.state_size == 1
        assert caplog.text.count("Scale it with task.gym.state") == (agent == "goal")


def test_a_dense_episode_keeps_every_reward_of_the_wrapped_environment():
    wrapper = "task.gym.wrappers=[{use:'gymnasium.wrappers:ClipReward',kwargs:{min_reward:-8,max_reward:0}}]"
    (episode,) = episodes("task=pendulum", "task.max_steps=250", wrapper, action=[0.5])
    with gymnasium.make("Pendulum-v1").unwrapped as plain:
        plain.reset(seed=episode.info.start_seed % 2**31)
        rewards = [max(-8, plain.step(np.float32([1]))[1]) for _ in range(250)]
    assert -8 in rewards
    assert episode.rewards == pytest.approx(rewards)
    assert (episode.info.ending, episode.info.total_reward) == ("timeout", pytest.approx(sum(rewards)))


def test_a_dense_experts_episodes_are_all_kept(cli, slide):
    assert cli("record", slide, "task.gym.success=null", "episodes=2", "out=demos")["steps"] == 24


def test_every_command_works_from_the_task_file_alone(cli, slide, tmp_path):
    task = [slide, "task.gym.kwargs.images=[16,16]"]
    assert cli("record", *task, "episodes=1", "out=demos")["episodes"] == 1
    assert EpisodeStore(tmp_path / "demos").episodes()[0].load().observations["pixels_view1"].mean() == 7
    run = cli("train", *task, *AGENT, "demo_episodes=2", "eval_episodes=2", "stop.robot_minutes=0.03", "run_dir=run")
    assert (run["demos"], run["human_minutes"], run["eval"]["episodes"]) == (2, 0, 2)
    assert cli("train", "run_dir=run", "stop.robot_minutes=0.06")["updates"] > run["updates"]
    assert cli("data", "info", "path=run")["operators"] == ["scripted_expert"]
    cli("export", "policy=run", "out=policy.onnx")
    assert cli("eval", "policy=policy.onnx", "episodes=2") == cli("eval", "policy=run", "episodes=2")
    for arguments, message in {
        "deploy policy=run": "robot-rl eval runs its policies",
        "eval policy=run task=reach": "outside.id is Slide-v0 there and None here",
        "train run_dir=run task.gym.action_repeat=2": "Cannot resume",
        "cell task=pendulum": "Gymnasium environment",
    }.items():
        assert message in cli(*arguments.split(), fails=True)["error"]


def test_a_dense_task_trains_with_no_demos_and_no_clamp(cli):
    config = load_config(["task=pendulum"])
    assert (config.agent.value_range, config.stop.robot_minutes) == (None, 10)
    assert load_config(["task=metaworld_assembly"]).agent.value_range == (0, 1)
    run = cli("train", "task=pendulum", *AGENT, "task.max_steps=20", "stop.robot_minutes=0.05", "eval_episodes=2")
    assert (run["demos"], run["stopped_by"]) == (0, "budget")
    assert run["updates"] > 0 > run["eval"]["mean_return"]
    assert "nothing to clone" not in cli.log


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("transport=ros", "cannot take transport=ros"),
        ("robot=cell", "cannot take robot=cell"),
        ("camera=wrist", "cannot take camera"),
        ("task.gripper=true", "task.gripper is for an arm"),
        ("task.gym.success=yes", "info.KEY, terminated, reward"),
        ("task.gym.success=null agent.value_range=[0,1]", "range of the environment's returns"),
        ("task.gym.observe=[y]", "Choices: a, x"),
        ("task.gym.observe=['a[2]']", "beyond the 2 entries in 'a'"),
        ("task.gym.observe=['a[1:1]']", "selects nothing"),
        ("task.gym.observe=['a[-1]']", "KEY[START:STOP]"),
        ("task.gym.kwargs.images=[16] task.gym.observe=['pixels[0]']", "entries of the image"),
        ("task.gym.id=CartPole-v1", "Only a Box"),
        ("task.gym.id=Slyde-v0", "Did you mean: `Slide`"),
        ("task.gym.kwargs.action=unbounded", "unbounded actions"),
        ("task.gym.kwargs.images=[16,32]", "images of several sizes"),
        ("task.gym.kwargs.colour=red", "unexpected keyword argument 'colour'"),
        ("task.gym.module=not_installed", "not_installed, which is missing"),
        ("task.gym.wrappers=[{use:'json:dumps'}]", "not a subclass of gymnasium.Wrapper"),
        ("task.gym.expert=test_outside_tasks:exprt", "no attribute 'exprt'"),
        ("task.gym.expert=null demo_episodes=5", "task.gym.expert is not set"),
    ],
)
def test_a_task_that_cannot_train_is_refused_before_a_run_is_made(cli, slide, tmp_path, overrides, message):
    assert message in cli("train", slide, *overrides.split(), "run_dir=run", fails=True)["error"]
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("task.gym.success=info.done", "Its info holds: there"),
        ("task.gym.kwargs.spoil=true", "NaN or infinity, at entry 2"),
        ("task.gym.expert=test_outside_tasks:huge_state", "an action is 2 finite numbers"),
    ],
)
def test_a_fault_in_an_episode_is_named(slide, override, message):
    with pytest.raises(RobotRLError, match=message):
        episodes(slide, override)


def test_an_arms_files_do_not_mention_outside_environments():
    assert list(json.loads(SPEC.model_dump_json())) == ["rate_hz", "arms", "cameras"]
    assert "gym" not in load_config().model_dump()["task"]
    with pytest.raises(ConfigError, match="at most 50"):
        load_config(["task.rate_hz=100"])


def test_the_task_file_in_the_docs_runs(tmp_path):
    (text,) = re.findall(r"```yml\n(.*?)```", (ROOT / "docs" / "simulation.md").read_text(), re.DOTALL)
    (tmp_path / "task.yaml").write_text(text)
    assert episodes(f"task={tmp_path}/task.yaml", action=[0])[0].info.ending == "timeout"


@pytest.mark.parametrize("task", ["gym_hil_pick", "metaworld_assembly", "metaworld_box_close", "metaworld_coffee_push"])
def test_a_packaged_expert_succeeds_from_starts_that_differ(task):
    if not find_spec("gym_hil" if task == "gym_hil_pick" else "metaworld"):
        pytest.skip("its package is not installed")
    # The twin has imported MuJoCo by now, as it has in a bench of several tasks.
    demos = episodes(f"task={task}", seeds=(1, 2, 1))
    first, second, again = (demo.observations["state"] for demo in demos)
    assert all(demo.info.success for demo in demos)
    assert np.abs(first[0] - second[0]).max() > 0.05
    assert np.array_equal(first, again)
    assert np.abs(first).max() <= 5

"""Reward sources, their combinations, relabelling, and the operator's word on a false success."""

import numpy as np
import pytest
import yaml
from helpers import TINY, numbered_episode

from robot_rl.acting.operator_requests import OperatorRequests
from robot_rl.acting.rewards.relabel import readings
from robot_rl.acting.status import ActorStatus
from robot_rl.core.errors import ConfigError, RobotError, RobotRLError
from robot_rl.core.pose import Pose
from robot_rl.core.state import ArmState, Reading
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs.links import LocalLink
from robot_rl.jobs.rewards import build_reward
from robot_rl.jobs.training import Training
from robot_rl.learning.learner import Learner
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config, validate

CLOSED, SENSOR = {"kind": "gripper", "below": 0.5}, {"kind": "sensor"}
LOW = {"kind": "pose", "goal": {"position": [0.5, 0, 0], "tolerance": 0.01}}
BASE = load_config(["task.gripper=true"]).model_dump(mode="json")


def configure(reward, **task):
    return validate({**BASE, "reward": reward, "task": {**BASE["task"], **task}})


def reading(facts):
    """c: the gripper is closed. l: the tool is low. s, u: the sensor says done, undone."""
    pose = Pose.of([0.5, 0, 0 if "l" in facts else 0.1], [1, 0, 0, 0])
    arm = ArmState(pose, np.zeros(6), np.zeros(6), float("c" not in facts))
    return Reading(0.0, [arm], {}, "s" in facts, 0.0, "u" in facts)


def paid(reward, steps):
    """What each step pays, up to the success."""
    first, *others = map(reading, steps.split())
    reward.begin(first)
    payments = []
    for each in others:
        payment, success = reward.step(each)
        payments.append(payment)
        if success:
            break
    return payments


@pytest.mark.parametrize(
    ("reward", "steps", "payments"),
    [
        ({**LOW, "frames": 3}, "- l l - l l l l", [0, 0, 0, 0, 0, 1]),
        ({"kind": "all", "parts": [CLOSED, LOW]}, "- c l cl -", [0, 0, 1]),
        ({"kind": "any", "parts": [SENSOR, LOW, {"kind": "button"}]}, "s s - s -", [0, 0, 1]),
        ({"kind": "all", "parts": [CLOSED, {**LOW, "frames": 2}]}, "- l cl -", [0, 1]),
        ({"kind": "stages", "parts": [CLOSED, LOW]}, "- l c - c l -", [0, 0.5, 0, 0, 0.5]),
        ({"kind": "stages", "parts": [CLOSED, SENSOR]}, "- s cs -", [0, 1]),
    ],
)
def test_what_a_reward_pays_in_every_episode(reward, steps, payments):
    built = build_reward(validate({**BASE, "reward": reward}))
    assert paid(built, steps) == paid(built, steps) == payments


def test_the_way_back_has_its_own_reward():
    assert paid(build_reward(configure(SENSOR, two_way=True), backward=True), "s s u") == [0, 1]
    config = configure({**LOW, "backward": CLOSED}, two_way=True)
    assert (paid(build_reward(config), "- c l"), paid(build_reward(config, True), "- l c")) == ([0, 1], [0, 1])
    with pytest.raises(ConfigError, match="the way back"):
        configure(LOW, two_way=True)


def nested(levels):
    return {"kind": "any", "parts": [nested(levels - 1)]} if levels > 1 else LOW


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        ({"kind": "classifier"}, "needs 'path'"),
        ({"kind": "sensor", "below": 0.5}, "does not take 'below'"),
        ({"kind": "gripper", "above": 0.6, "below": 0.4}, "no opening"),
        ({"kind": "all", "parts": [LOW, {"kind": "button"}]}, "only in 'any'"),
        ({"kind": "any", "parts": [{"kind": "stages", "parts": [LOW]}]}, "cannot be a part"),
        ({"kind": "any", "parts": [{"kind": "pose"}]}, "needs task.goal"),
        ({"kind": "any", "parts": [LOW] * 9}, "at most 8"),
        (nested(5), "at most 4 levels"),
        ({**LOW, "backward": LOW}, "two_way"),
        ({**LOW, "arm": "second"}, "second_arm"),
    ],
)
def test_a_reward_that_cannot_work_is_refused(reward, message):
    with pytest.raises(ConfigError, match=message):
        build_reward(configure(reward))


def test_a_users_function_is_asked_and_its_faults_are_named(tmp_path):
    source = "def low(now):\n    return now.pose.position[2] < 0.05\ndef bad(now):\n    return now.images['top']\n"
    (tmp_path / "own.py").write_text(source + "def vague(now):\n    return 0.7\n")

    def own(name):
        return build_reward(configure({"kind": "function", "function": f"{tmp_path}/own.py:{name}"}))

    assert paid(own("low"), "- - l") == [0, 1]
    for name, message in {"bad": "KeyError in line 4", "vague": "True or False, not 0.7", "no": "not exist"}.items():
        with pytest.raises(RobotRLError, match=message):
            paid(own(name), "- -")


def test_stages_are_stored_as_paid_and_relabelling_cuts_at_the_new_success(lockstep, cli, tmp_path):
    (tmp_path / "own.py").write_text("def low(now):\n    return now.pose.position[2] < 0.05\n")
    low = {"kind": "function", "function": "own.py:low"}
    (tmp_path / "stages.yaml").write_text(yaml.safe_dump({"kind": "stages", "parts": [low, SENSOR]}))
    actor, robot = lockstep("task=reach", "camera=none", "reward=stages.yaml", demonstrate=True)
    demo = actor.run_episode(None, "demo", 0, 1)
    assert (demo.rewards[demo.rewards > 0].tolist(), demo.rewards[-1]) == ([0.5, 0.5], 0.5)
    assert demo.extras["sensor"].tolist() == [False] * demo.info.steps + [True]
    assert robot.sense()[0].offset_to(readings(demo)[-1].arms[0].pose) == pytest.approx(np.zeros(6), abs=1e-6)
    EpisodeStore(tmp_path / "old").add(demo)

    def relabel(out, *reward):
        result = cli("data", "relabel", "path=old", f"out={out}", *reward)
        return result, EpisodeStore(tmp_path / out).episodes()[0].load()

    result, cut = relabel("cut", "reward=function", "reward.function=own.py:low")
    assert (result["shortened"], cut.info.success) == (1, True)
    assert cut.rewards.tolist() == [0] * int(demo.rewards.argmax()) + [1]
    assert relabel("held", "reward=sensor", "reward.frames=3")[1].rewards.tolist() == [0] * (demo.info.steps - 1) + [1]
    result, lost = relabel("lost", "reward=pose", "reward.goal.position=[0,0,1]")
    assert (result["lost"], lost.info.ending, lost.rewards.any()) == (1, "timeout", False)

    EpisodeStore(tmp_path / "old").add(numbered_episode(index=1))
    (tmp_path / "fails.py").write_text("def late(now):\n    return 1 / (not now.images) > 1\n")
    failed = cli(
        "data", "relabel", "path=old", "out=no", "reward=function", "reward.function=fails.py:late", fails=True
    )
    assert "ZeroDivisionError" in failed["error"]
    assert not (tmp_path / "no").exists()


def test_only_a_success_can_be_taken_back_and_only_once():
    requests = OperatorRequests(ActorStatus("resetting"))
    requests.review.offer("last", succeeded=True)
    requests.request("failure")
    assert (requests.review.false_successes, requests.review.discards) == (["last"], [])
    with pytest.raises(RobotError, match="no episode"):
        requests.request("failure")


def test_a_false_success_is_learned_as_a_failure(lockstep, tmp_path):
    (tmp_path / "own.py").write_text("def always(now):\n    return True\n")
    always = ["reward=function", f"reward.function={tmp_path}/own.py:always", "reward.frames=4"]
    overrides = [*TINY, *always, "camera=none", "camera.size=16", "transport=local", "stop.streak=2"]
    config, run, (actor, robot) = load_config(overrides), RunFolder(tmp_path / "run"), lockstep(*overrides)
    learner, reset, resets = Learner(config.spec, config.agent, 0, run.learner), robot.reset, []

    def reset_and_mark(seed):
        resets.append(seed)
        if len(resets) == 2:
            actor.requests.request("failure")
        reset(seed)

    robot.reset = reset_and_mark
    Training(config, run, run.begin(config), actor, LocalLink(learner)).run()
    # Two true successes freeze the weights, which then need a second of their own.
    for store in (run.episodes, EpisodeStore(run.learner / "episodes")):
        assert [each.load().rewards.sum() for each in store.episodes()] == [0, 1, 1, 1]
    assert (learner.replay.online_steps, len(run.attempts())) == (16, 4)
    (marked,) = run.episodes.false_successes()
    assert (marked.info.index, marked.info.ending) == (0, "success")

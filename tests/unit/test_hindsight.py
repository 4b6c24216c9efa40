"""The default agent's labels, on made-up paths."""

import dataclasses

import numpy as np
import pytest
from helpers import numbered_episode

from robot_rl.core.spec import GymSpec, Spec
from robot_rl.data.replay.grips import CLOSE, HOLD, OPEN, read_grips
from robot_rl.data.replay.hindsight import read_hindsight
from robot_rl.settings.loading import load_config

SPEC = load_config(["task=reach_pose", "task.gripper=true", "camera=none"]).spec
FULL = next(iter(SPEC.arms.values())).action_scale.translation
END, GRIP, TOUCH, NEAR = range(4)


def along_x(moves, presses=(), ending="success", purpose="demo", takeovers=(), forces=0):
    """Each move is a share of a full action. `presses` maps steps to gripper values, which act at once."""
    steps = len(moves)
    state, actions = np.zeros((steps + 1, 19), np.float32), np.zeros((steps, 7), np.float32)
    actions[:, 0], state[1:, 0], state[:, 14], state[:, 18] = moves, FULL * np.cumsum(moves), forces, 1
    for step, value in dict(presses).items():
        actions[step, 6], state[step + 1 :, 18] = value, 1 if value > 0 else 0.3
    plain = numbered_episode(0, steps, ending, purpose, takeovers)
    info = plain.info.model_copy(update={"spec": SPEC})
    return dataclasses.replace(plain, info=info, observations={"state": state}, actions=actions)


def labels(episode, max_force=np.inf):
    demonstrated = episode.takeovers | (episode.info.purpose == "demo")
    return read_hindsight(episode, read_grips(episode), demonstrated, max_force)


def ahead(episode, landmark):
    return labels(episode).offsets[:, landmark, 0] / FULL


def test_both_of_two_pick_and_places_are_labelled():
    episode = along_x([1] * 16, {1: -1, 5: 1, 9: -1, 13: 1})
    np.testing.assert_allclose(ahead(episode, GRIP), [2, 1, 3, 2, 1, 0, 4, 3, 2, 1, 3, 2, 1, 0, 2, 1], atol=1e-4)
    assert labels(episode).due[[1, 5, 9, 13], 0].tolist() == [CLOSE, OPEN, CLOSE, OPEN]


def test_a_grasp_that_was_tried_again_is_not_cloned():
    episode = along_x([1] * 10, {1: -1, 2: 1, 6: -1})
    assert labels(episode).due[[1, 2, 6], 0].tolist() == [HOLD, OPEN, CLOSE]
    assert ahead(episode, GRIP)[0] == pytest.approx(7)


def test_in_gymnasium_a_grasp_that_was_tried_again_is_no_landmark():
    spec = Spec(rate_hz=10, arms={}, cameras={}, outside=GymSpec(id="point", state_size=1, action_size=3))
    actions = np.array([[1, 0, grip] for grip in (-1, 1, -1, -1, -1, -1, 1, 1, 1, 1)], np.float32)
    plain, state = numbered_episode(0, 10, "success"), np.arange(11, dtype=np.float32)[:, None]
    info = plain.info.model_copy(update={"spec": spec})
    episode = dataclasses.replace(plain, info=info, observations={"state": state}, actions=actions)
    assert labels(episode).offsets[:7, GRIP, 0].tolist() == [6, 5, 4, 3, 2, 1, 0]


def test_one_hand_is_not_due_to_open_before_the_other_has_closed():
    spec, steps = load_config(["task=handover", "camera=none"]).spec, 12
    (_, giver), (_, taker) = spec.layout
    state, actions = np.zeros((steps + 1, spec.state_size), np.float32), np.zeros((steps, spec.action_size), np.float32)
    actions[2, taker.grip], state[:, taker.opening] = -1, np.interp(range(steps + 1), [2, 7], [1, 0.3])
    actions[9, giver.grip], state[:, giver.opening] = 1, np.interp(range(steps + 1), [9, 12], [0.3, 1])
    plain = numbered_episode(0, steps, "success", "demo")
    info = plain.info.model_copy(update={"spec": spec})
    due = labels(dataclasses.replace(plain, info=info, observations={"state": state}, actions=actions)).due
    assert np.flatnonzero(due[:, 0] == OPEN).tolist() == [7, 8, 9, 10]


def test_a_pause_changes_no_label_and_teaches_the_move_that_ended_it():
    steady, paused = along_x([0.7] * 8), along_x([0.7] * 3 + [0] * 5 + [0.7] * 5)
    np.testing.assert_allclose(labels(paused).offsets[np.r_[:3, 8:13]], labels(steady).offsets, atol=1e-6)
    np.testing.assert_allclose(labels(paused).example[:, 0], 0.7)


@pytest.mark.parametrize("path", [{"moves": [1] * 3 + [-1] * 4}, {"moves": [1] * 7, "forces": [0] * 3 + [9] * 5}])
def test_a_contact_and_a_turn_are_landmarks(path):
    np.testing.assert_allclose(ahead(along_x(**path), TOUCH)[:3], [3, 2, 1], atol=1e-4)


def test_the_policy_is_cloned_only_where_it_went_on_to_succeed_alone():
    helped = along_x([1] * 8, purpose="training", takeovers=[3, 4])
    assert labels(helped).imitated.tolist() == [False] * 3 + [True] * 5
    assert np.isnan(ahead(helped, NEAR)[:3]).all()
    failed = along_x([1] * 8, purpose="training", ending="timeout", takeovers=[3, 4])
    assert np.flatnonzero(labels(failed).imitated).tolist() == [3, 4]
    assert np.isnan(ahead(failed, END)).all()


def test_the_steps_before_too_hard_a_hit_are_not_cloned():
    episode = along_x([1] * 8, purpose="training", forces=[0] * 6 + [40, 0, 0])
    assert np.flatnonzero(~labels(episode, max_force=25).imitated).tolist() == [3, 4, 5]
    assert labels(episode, max_force=50).imitated.all()

"""What the default makes of a Gymnasium environment's numbers, on made-up demos."""

import numpy as np
import pytest
import torch

from robot_rl.core.spec import CameraSpec, GymSpec, Spec
from robot_rl.learning.networks.actor_critic import PolicyNetwork
from robot_rl.learning.networks.gym_roles import find_places, find_speeds
from robot_rl.learning.settings import NetworkSettings

STEPS = 30
SPEED_X, CLOCK, Y, X, SPEED_Y, CONSTANT = range(6)
SPEC = Spec(
    rate_hz=10,
    arms={},
    cameras={"view": CameraSpec(height=16, width=16)},
    outside=GymSpec(id="point", state_size=6, action_size=3),
)


def demos(memory=0.3, grips=(-1, 1)):
    """States, actions and next states of a point that keeps `memory` of its speed, and whose y axis is mirrored."""
    rng, steps = np.random.default_rng(0), []
    for _ in range(5):
        place, speed = rng.uniform(1, 2, 2), np.zeros(2)
        for step in range(STEPS):
            before = [speed[0], step, place[1], place[0], speed[1], 1]
            move = 0.5 * np.sin(step / 2 + np.array([0, 0.5])) + rng.normal(0, 0.1, 2)
            speed = memory * speed + (1 - memory) * move * [0.2, -0.2]
            place = place + 0.1 * speed
            steps.append((before, [*move, rng.choice(grips)], [speed[0], step + 1, place[1], place[0], speed[1], 1]))
    return [torch.tensor(np.array(each), dtype=torch.float32) for each in zip(*steps, strict=True)]


def calibrated(steps, **settings):
    network = PolicyNetwork(SPEC, NetworkSettings(hindsight=True, hidden=16, **settings))
    network.calibrate(*steps)
    return network


def features(network, state):
    return network.encoder(torch.zeros(1, len(state), 16, 16, 3), state)


def test_each_axis_finds_the_entry_that_it_moves_among_others_that_move_with_it():
    states, actions, later = demos()
    assert find_speeds(states, later).nonzero().ravel().tolist() == [SPEED_X, SPEED_Y]
    places = find_places(states, actions[:, :2], later)
    assert [(place.axis, place.entry) for place in places] == [(0, X), (1, Y)]
    assert [place.gain for place in places] == pytest.approx([0.02, -0.02], rel=0.2)


@pytest.mark.parametrize(("memory", "sees"), [(0.3, False), (0.99, True)])
def test_the_policy_sees_its_speed_only_where_its_actions_are_forces(memory, sees):
    steps = demos(memory)
    states = steps[0][:1].repeat(2, 1)
    states[1, SPEED_X] += 0.1
    slow, quick = features(calibrated(steps), states)
    assert torch.allclose(slow, quick, atol=1e-5) != sees


@pytest.mark.parametrize(
    ("grips", "means", "told"),
    [((0, 0.6), [-1, 0.2, 0.4, 1], [0, 0, 0.6, 0.6]), ((-1, 0, 1), [-0.4, -0.1, 0.1, 0.4], [-1, 0, 0, 1])],
)
def test_a_gripper_is_told_only_what_the_demos_told_it_whatever_the_noise_and_the_correction(grips, means, told):
    network = calibrated(steps := demos(grips=grips))
    actor, seen = network.actor, features(network, steps[0][:1])
    actor.head.bias.data[:], actor.clone[-1].weight.data[:] = 0.5, 0
    for mean, level in zip(means, told, strict=True):
        actor.clone[-1].bias.data[2] = mean
        plain, noisy = actor.mode(seen)[0], actor.sample(seen, torch.ones(1, 3))[0][0]
        assert [plain[2].item(), noisy[2].item()] == pytest.approx([level, level], abs=1e-3)
        assert (noisy[:2] > plain[:2]).all()


def test_a_last_axis_that_is_no_switch_is_explored_like_the_others():
    network = calibrated(steps := demos(grips=np.linspace(-1, 1, 9)))
    seen = features(network, steps[0][:1])
    assert (network.actor.sample(seen, torch.ones(1, 3))[0] > network.actor.mode(seen) + 0.05).all()


def test_noise_grows_only_once_an_episode_is_longer_than_the_demos():
    actor = calibrated(demos()).actor
    assert [actor.search(round(share * STEPS)) for share in (0, 1, 1.2, 1.5, 9)] == pytest.approx([1, 1, 3.4, 7, 7])


@pytest.mark.parametrize("residual", [0, 2])
def test_without_demos_the_noise_never_grows(residual):
    actor = PolicyNetwork(SPEC, NetworkSettings(hindsight=True, hidden=16, residual=residual)).actor
    assert {actor.search(step) for step in range(1000)} == {1}

import dataclasses
import tracemalloc

import numpy as np
import pytest
from helpers import SPEC, numbered_episode

from robot_rl.core.errors import DataError
from robot_rl.data.replay.buffer import Replay
from robot_rl.data.replay.frames import HostFrames
from robot_rl.data.replay.options import Options
from robot_rl.settings.loading import load_config


def replay_of(*episodes, capacity=1000, n_step=1, **options):
    replay = Replay(SPEC, HostFrames(SPEC, capacity, shift=2), discount=0.5, n_step=n_step, **options)
    for index, episode in enumerate(episodes):
        replay.add(str(index), episode)
    return replay


def sample(replay, demo_share=0.5):
    """A batch and its observations' numbers, after checking that all parts of each row belong together."""
    batch = replay.sample(600, demo_share, np.random.default_rng(0))
    now, later = batch.state[:, -1], batch.next_state[:, -1]
    assert (batch.images == now[:, None, None, None]).all()
    assert (batch.next_images == later[:, None, None, None]).all()
    assert (batch.action[:, 0] * 256 == now).all()
    return batch, now.astype(int), later.astype(int)


def test_takeovers_enter_both_buffers_and_half_of_a_batch_is_from_the_demo_buffer():
    replay = replay_of(
        numbered_episode(100, 5, ending="success", purpose="demo"), numbered_episode(0, 30, takeovers=range(10, 20))
    )
    batch, now, later = sample(replay)
    assert batch.demo_count == 300
    assert set(now[:300]) == {*range(10, 20), *range(100, 105)}
    assert set(now[300:]) == set(range(30))
    assert (later == now + 1).all()


@pytest.mark.parametrize(("hindsight", "share"), [(True, 0.525), (False, 0.05)])
def test_the_default_draws_its_few_own_successes_as_often_as_all_else(hindsight, share):
    shown, own = numbered_episode(200, 5, "success", "demo"), numbered_episode(100, 5, "success")
    _, now, _ = sample(replay_of(shown, own, numbered_episode(0, 95), options=Options(hindsight=hindsight)))
    assert (now[:300] >= 200).all()
    assert (now[300:] >= 100).mean() == pytest.approx(share, abs=0.04)


def test_once_an_operator_corrects_the_policy_its_own_successes_count_for_little():
    own, helped = numbered_episode(100, 5, "success"), numbered_episode(0, 95, takeovers=[3])
    assert set(sample(replay_of(own, options=Options(hindsight=True)))[0].weight) == {1}
    batch, now, _ = sample(replay_of(own, helped, options=Options(hindsight=True)))
    assert 0 < (now >= 100).mean() < 0.1
    assert batch.weight[now >= 100] == pytest.approx(0.1)
    assert set(batch.weight[now < 100]) == {1}


def test_pairs_stay_consecutive_and_demos_stay_when_the_buffer_wraps():
    online = [numbered_episode(20 * index, 7 + index) for index in range(1, 9)]
    _, now, later = sample(replay_of(numbered_episode(0, 5, ending="success", purpose="demo"), *online, capacity=40))
    assert set(now) == {*range(5), *range(140, 154), *range(160, 175)}
    assert (later == now + 1).all()


@pytest.mark.parametrize(("ending", "weight"), [("timeout", 0.5), ("paused", 0.5), ("success", 0), ("failure", 0)])
def test_only_a_true_end_stops_the_bootstrap(ending, weight):
    batch, now, later = sample(replay_of(numbered_episode(0, 4, ending), numbered_episode(50, 4)))
    assert set(batch.discount[now == 3]) == {weight}
    assert set(later[now == 3]) == {4}


def test_n_step_returns_are_cut_at_the_end_and_where_control_changes_hands():
    batch, now, later = sample(replay_of(numbered_episode(0, 8, "success", takeovers=[4]), n_step=3))
    rows = {row[0]: row[1:] for row in zip(now, later, batch.reward, batch.discount, strict=True)}
    assert rows == {
        0: (3, 0, 0.125),
        1: (4, 0, 0.125),
        2: (4, 0, 0.25),
        3: (4, 0, 0.5),
        4: (5, 0, 0.5),
        5: (8, 0.25, 0),
        6: (8, 0.5, 0),
        7: (8, 1, 0),
    }


def test_the_offset_to_the_goal_is_in_each_steps_tool_axes_and_known_only_after_a_success():
    success = numbered_episode(0, 2, "success")
    success.observations["state"][1:, :6] = [[0.01, 0, 0, 0, 0, np.pi / 2], [0.03, 0, 0, 0, 0, np.pi / 2]]
    batch, now, _ = sample(replay_of(success, numbered_episode(50, 2)))
    assert batch.to_goal[now == 0][0] == pytest.approx([0.03, 0, 0, 0, 0, np.pi / 2], abs=1e-6)
    assert batch.to_goal[now == 1][0] == pytest.approx([0, -0.02, 0, 0, 0, 0], abs=1e-6)
    assert np.isnan(batch.to_goal[now >= 50]).all()


def test_takeovers_can_stay_out_of_the_demo_buffer():
    episodes = (
        numbered_episode(100, 5, ending="success", purpose="demo"),
        numbered_episode(0, 30, takeovers=range(10, 20)),
    )
    _, now, _ = sample(replay_of(*episodes, takeovers_are_demos=False))
    assert (set(now[:300]), set(now[300:])) == (set(range(100, 105)), set(range(30)))


def test_sac_never_draws_a_demo():
    _, now, _ = sample(
        replay_of(numbered_episode(100, ending="success", purpose="demo"), numbered_episode(0)), demo_share=0
    )
    assert now.max() < 100


def test_a_removed_episode_is_never_drawn():
    replay = replay_of(numbered_episode(0, takeovers=[1]), numbered_episode(50))
    replay.remove("0")
    assert sample(replay)[1].min() == 50


def test_shifts_are_crops_of_the_edge_padded_image_and_all_occur():
    image = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    episode = numbered_episode(steps=1)
    views = {name: np.stack([image, image]) for name in SPEC.cameras}
    replay = replay_of(dataclasses.replace(episode, observations=episode.observations | views))
    padded = np.pad(image, ((2, 2), (2, 2), (0, 0)), mode="edge")
    crops = {padded[y : y + 16, x : x + 16].tobytes() for y in range(5) for x in range(5)}
    assert {drawn.tobytes() for drawn in replay.sample(600, 0, np.random.default_rng(0)).images[1]} == crops


def test_each_frame_has_one_uint8_place():
    spec = load_config().spec
    tracemalloc.start()
    replay = Replay(spec, HostFrames(spec, 1000, shift=2), 0.97, 3)
    reserved = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert replay.online_steps == 0
    assert 1 <= reserved / (1000 * 2 * 64 * 64 * 3) < 1.05


def test_demos_that_do_not_fit_are_refused():
    with pytest.raises(DataError, match="replay_capacity"):
        replay_of(numbered_episode(steps=30, ending="success", purpose="demo"), capacity=20)


def test_a_penalty_falls_on_the_policys_last_step_before_a_takeover():
    replay = Replay(SPEC, HostFrames(SPEC, 100, 0), 0.9, 1, takeover_penalty=0.25)
    replay.add("a", numbered_episode(takeovers=(3, 4, 8)))
    batch = replay.sample(200, 0, np.random.default_rng(0))
    assert set(batch.state[batch.reward != 0, -1]) == {2, 7}
    assert set(batch.reward) == {0, -0.25}

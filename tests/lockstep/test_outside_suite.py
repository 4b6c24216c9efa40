"""The packaged tasks from pixels. Those that need a simulator run in the environment that `make outside` makes."""

from contextlib import closing
from importlib.util import find_spec

import foreign
import gymnasium
import mujoco
import numpy as np
import pytest
from test_outside import episodes

from robot_rl.jobs.given_demos import given_demos
from robot_rl.outside.loading import make
from robot_rl.outside.meta_world import FreshStarts
from robot_rl.settings.loading import CONFIG_FOLDER, load_config
from robot_rl.twin.quick_cameras import QuickCameras

# The simulator's package, the views, and the size of the robot's own state.
SUITE = {
    "robosuite_lift": ("robosuite", ["front", "wrist"], 16),
    "robosuite_door": ("robosuite", ["front", "wrist"], 16),
    "robosuite_stack": ("robosuite", ["front", "wrist"], 16),
    "metaworld_assembly_pixels": ("metaworld", ["corner"], 4),
    "metaworld_peg_insert_side_pixels": ("metaworld", ["corner"], 4),
    "metaworld_stick_pull_pixels": ("metaworld", ["corner"], 4),
    "gym_hil_pick_pixels": ("gym_hil", ["front", "wrist"], 18),
    "pusht": ("gym_pusht", ["image"], 2),
}


def needing(task):
    if not find_spec(SUITE[task][0]):
        pytest.skip("its simulator is not installed")
    return f"task={task}"


def environment(task):
    return closing(make(load_config([needing(task)]).task.gym))


@pytest.mark.parametrize("task", SUITE)
def test_a_task_file_says_what_the_policy_sees_and_nothing_of_the_agent(task):
    gym = load_config([f"task={task}"]).task.gym
    assert gym.state is None
    assert not {"objects", "state", "environment_state"} & set(gym.observe)
    assert "agent:" not in (CONFIG_FOLDER / "task" / f"{task}.yaml").read_text()


@pytest.mark.parametrize("task", [task for task in SUITE if not find_spec(SUITE[task][0])])
def test_a_missing_simulator_is_named_with_its_remedy(cli, task):
    error = cli("train", f"task={task}", fails=True)["error"]
    assert f"needs the module {SUITE[task][0]}" in error
    assert "make outside" in error


@pytest.mark.parametrize("task", [task for task in SUITE if task != "pusht"])
def test_an_expert_succeeds_and_a_seed_fixes_the_whole_episode(task):
    first, other, again = demos = episodes(needing(task), seeds=(1, 2, 1))
    _, views, state_size = SUITE[task]
    assert all(demo.info.success for demo in demos)
    assert (first.info.spec.camera_names, first.info.spec.state_size) == (views, state_size)
    assert all(np.array_equal(first.observations[name], again.observations[name]) for name in first.observations)
    assert any((first.observations[name][0] != other.observations[name][0]).any() for name in views)


def test_meta_worlds_short_reset_leads_to_the_states_of_its_own():
    with environment("metaworld_peg_insert_side_pixels") as ours:
        theirs = FreshStarts(gymnasium.make("Meta-World/goal_observable", env_name="peg-insert-side-v3", seed=0))
        for seed in range(3):
            assert ours.reset(seed=seed)[0]["state"] == pytest.approx(theirs.reset(seed=seed)[0], abs=1e-6)
            for action in np.random.default_rng(seed).uniform(-1, 1, (5, 4)).astype(np.float32):
                theirs.step(action)
                assert ours.step(action)[0]["state"] == pytest.approx(theirs.step(action)[0], abs=1e-6)


def test_push_t_gives_gym_pushts_own_pixels_for_a_target_beside_the_pusher():
    with environment("pusht") as ours:
        theirs = gymnasium.make("gym_pusht/PushT-v0", obs_type="pixels_agent_pos")
        ours.reset(seed=3)
        seen = theirs.reset(seed=3)[0]
        for offset in np.float32([[40, -25], [-180, 180], [0, 7]]):
            seen = theirs.step((seen["agent_pos"] + offset).clip(0, 512))[0]
            found = ours.step(offset)[0]
            assert found["agent_pos"] == pytest.approx(seen["agent_pos"])
            assert np.array_equal(found["image"], seen["pixels"])


def test_a_push_t_state_is_a_success_only_on_the_mark():
    with environment("pusht") as env:
        on, off = (env.unwrapped.restore(np.array([50, 50, x, 256, np.pi / 4])) for x in (256, 266))
    assert (on[1], off[1]) == (True, False)
    assert (on[0]["image"] != off[0]["image"]).any()


def test_push_t_is_read_alike_from_states_and_from_lerobots_layout(tmp_path):
    config = load_config([needing("pusht")])
    states = np.array([[100 + 9 * step, 200, 250, 260 + step, 0.7] for step in range(5)])
    targets = states[:, :2] + [18, -9]
    np.savez(tmp_path / "states.npz", state=states, action=targets, ends=[5])
    with environment("pusht") as env:
        images = [env.unwrapped.restore(state)[0]["image"] for state in states]
    columns = {"observation.image": images, "observation.state": states[:, :2], "action": targets}
    outcomes = {"next.reward": np.linspace(0.5, 0.9, 5), "next.done": np.arange(5) > 2, "next.success": [False] * 5}
    foreign.write_table(tmp_path / "lerobot", columns | outcomes)
    found = []
    for name in ("states.npz", "lerobot"):
        with given_demos(tmp_path / name, config) as (stored,):
            found.append(stored.load())
    for demo in found:
        assert (demo.info.ending, demo.rewards.any()) == ("unknown", False)
        assert demo.actions == pytest.approx(np.tile([0.1, -0.05], (demo.info.steps, 1)))
        assert np.array_equal(demo.observations["image"][:5], images)
    assert np.array_equal(found[0].observations["state"], found[1].observations["state"][:5])


def test_a_coarse_mesh_keeps_its_outline_and_the_model_its_own():
    model = mujoco.MjModel.from_xml_string(
        """<mujoco><asset><mesh name="ball" vertex="{}"/></asset><worldbody>
        <geom type="mesh" mesh="ball" rgba="1 0 0 1"/><geom size="1.5" rgba="0 1 0 1" group="1"/>
        <camera name="above" pos="0 0 2" fovy="90"/></worldbody></mujoco>""".format(
            " ".join(str(value) for point in _on_a_sphere(2000) for value in point)
        )
    )
    data, vertices, faces = mujoco.MjData(model), model.mesh_vert.copy(), model.mesh_facenum.copy()
    mujoco.mj_forward(model, data)
    with closing(QuickCameras(model, {"top": "above"}, 48, hidden_groups=[1])) as cameras:
        view = cameras.capture(data)["top"]
    # The unit sphere spans 30 degrees to each side, of the view's 45.
    assert (view[..., 0] > 20).mean() == pytest.approx(np.pi * np.tan(np.pi / 6) ** 2 / 4, rel=0.1)
    assert view[24, 24, 0] > 2 * int(view[24, 24, 1])
    assert np.array_equal(model.mesh_vert, vertices)
    assert np.array_equal(model.mesh_facenum, faces)


def _on_a_sphere(count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)

"""An import keeps a reward, a success and a takeover at its step, or says what it changed."""

import pickle
import shutil

import foreign
import numpy as np
import pytest
from foreign import Demo, message

TASK = ("task=reach", "camera=none")
DEMO = Demo(0, steps=20)
STEPS = np.arange(20)
FROM_10, IN_10_TO_14 = STEPS >= 10, (STEPS >= 10) & (STEPS <= 14)


def rows(**columns):
    named = {name.replace("__", "."): values for name, values in columns.items()}
    return {"observation.state": DEMO.state[:-1], "action": DEMO.actions, **named}


def assert_succeeds_at_step_10(episode):
    assert (episode.info.ending, episode.rewards.tolist()) == ("success", [0] * 10 + [1])
    assert episode.observations["state"] == pytest.approx(DEMO.state[:12], abs=1e-5)
    assert not episode.info.lacks("last_observation")


@pytest.mark.parametrize("flags", [FROM_10, IN_10_TO_14, STEPS == 10], ids=["stays", "ends", "once"])
@pytest.mark.parametrize("name", ["next.reward", "reward", "next.success"])
@pytest.mark.parametrize("task", [TASK, ()], ids=["task", "as it is"])
def test_a_lerobot_episode_ends_at_its_first_success(flags, name, task, folder, imported, cli):
    foreign.write_table(folder, rows() | {name: flags.astype(np.float32)})
    result, (episode,) = imported(*task)
    assert_succeeds_at_step_10(episode)
    assert (result["steps_after_success"], result["changed_rewards"]) == (9, 0)
    assert "9 later steps are left out" in cli.log


@pytest.mark.parametrize("rule", ["all", "reward"])
def test_a_rule_of_success_does_not_move_the_reward(rule, folder, imported):
    foreign.write_table(folder, rows(next__reward=IN_10_TO_14 * 1.0, next__done=IN_10_TO_14))
    assert_succeeds_at_step_10(imported(*TASK, f"success={rule}")[1][0])


def test_a_verdict_in_every_row_is_about_the_whole_episode(folder, imported):
    succeeded = np.ones(20, bool)
    foreign.write_table(
        folder,
        rows(is_episode_successful=succeeded, reward=FROM_10 * 1.0),
        rows(is_episode_successful=succeeded, reward=np.zeros(20)),
        rows(is_episode_successful=~succeeded, reward=(STEPS == 19) * 1.0),
    )
    result, (paid, unpaid, failed) = imported(*TASK)
    assert_succeeds_at_step_10(paid)
    assert (unpaid.info.steps, unpaid.info.success, failed.info.success) == (20, True, False)
    assert result["changed_rewards"] == 2


def test_dense_rewards_are_kept_without_a_task_and_counted_when_a_task_replaces_them(folder, imported, cli):
    dense = np.linspace(0.2, 0.8, 20)
    foreign.write_table(folder, rows(next__reward=dense, next__success=FROM_10))
    assert imported(out="plain")[1][0].rewards == pytest.approx(dense)
    result, (episode,) = imported(*TASK)
    assert_succeeds_at_step_10(episode)
    assert result["changed_rewards"] == 11
    assert "11 rewards were replaced" in cli.log


@pytest.mark.parametrize("name", ["intervention", "complementary_info.is_intervention"])
def test_lerobots_interventions_are_takeovers(name, folder, imported):
    foreign.write_table(folder, rows() | {name: IN_10_TO_14})
    assert imported()[1][0].takeovers.tolist() == IN_10_TO_14.tolist()


@pytest.mark.parametrize(("name", "key"), [("sparse_reward", "reward"), ("human_intervened", "takeover")])
def test_a_column_that_looks_like_an_outcome_is_not_lost(name, key, folder, imported, refused, tmp_path):
    foreign.write_table(folder, rows() | {name: (STEPS == 19) * 1.0})
    assert f"Write '{key}: {name}'" in refused()
    for value, count in ((name, 1), ("null", 0)):
        (tmp_path / "map.yaml").write_text(f"{key}: {value}")
        _, (episode,) = imported("columns=map.yaml", out=f"out{count}")
        assert (episode.rewards if key == "reward" else episode.takeovers).sum() == count


def test_episodes_that_were_saved_as_one_are_refused(folder, refused):
    foreign.write_table(folder, rows(next__done=STEPS == 10))
    assert "goes on after 'next.done'" in refused()


@pytest.mark.parametrize(
    "vectors", [{"state": 8}, {"gripper_position": 1, "joint_position": 7}], ids=["libero", "droid"]
)
def test_openpis_keys_are_understood(vectors, folder, imported):
    parts = np.split(DEMO.state[:-1, :8], np.cumsum(list(vectors.values()))[:-1], axis=1)
    frames = [DEMO.frame(step, "wrist_1") for step in STEPS]
    foreign.write_table(folder, {**dict(zip(vectors, parts, strict=True)), "actions": DEMO.actions, "image": frames})
    _, (episode,) = imported()
    assert np.array_equal(episode.observations["state"][:-1], DEMO.state[:-1, :8])
    assert np.array_equal(episode.actions, DEMO.actions)
    assert np.array_equal(episode.observations["image"][:-1], frames)


@pytest.mark.parametrize("task", [("task=reach",), ()], ids=["task", "as it is"])
def test_the_numbers_import_without_their_videos(task, folder, imported, refused):
    foreign.write_lerobot(folder, [DEMO])
    next(folder.rglob("*.mp4")).write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in refused(*task)
    shutil.rmtree(folder / "videos")
    assert "camera=none imports the numbers" in refused(*task)
    _, (episode,) = imported(*task, "camera=none")
    assert list(episode.observations) == ["state"]
    assert episode.actions == pytest.approx(DEMO.actions)


def test_our_own_export_imports_without_its_videos(folder, imported, cli, tmp_path):
    foreign.write_serl(folder, [DEMO])
    _, (before,) = imported("task=reach", "camera.size=16", out="ours")
    shutil.rmtree(folder)
    cli("data", "export", "path=ours", "out=in", "format=lerobot")
    shutil.rmtree(folder / "videos")
    _, (after,) = imported(*TASK)
    assert np.array_equal(after.observations["state"], before.observations["state"])


@pytest.mark.parametrize("after_action", [False, True])
def test_each_action_of_lerobots_hil_recorder_gets_the_observation_before_it(after_action, folder, imported, tmp_path):
    pushes = np.tile([0, 0, 0, 0, 1, 0.5], 5)
    actions = np.column_stack([pushes, 0 * pushes, -pushes, np.ones(30)])
    states = np.vstack([np.zeros(3), 0.02 * actions[:, :3].cumsum(0)])
    last = np.arange(30) == 29
    stored = states[1:] if after_action else states[:-1]
    foreign.write_table(
        folder, {"observation.state": stored, "action": actions, "next.reward": last * 1.0, "next.done": last}
    )
    _, (episode,) = imported()
    assert np.diff(episode.observations["state"], axis=0)[:28] == pytest.approx(
        0.02 * episode.actions[:28, :3], abs=1e-6
    )
    assert (episode.info.steps, episode.info.success) == (30 - after_action, True)
    (tmp_path / "map.yaml").write_text(f"observed: {'before' if after_action else 'after'}_action")
    assert imported("columns=map.yaml", out="overruled")[1][0].info.steps == 29 + after_action


def write_pickle(path, steps):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pickle.dumps(steps))


def test_a_serl_episode_ends_at_its_flag_and_its_other_rewards_are_counted(folder, imported):
    steps = list(foreign.serl_steps(DEMO))
    for number, step in enumerate(steps):
        step["infos"]["succeed"] = np.array([number >= 10])
        step["rewards"] = {3: 1, 5: -0.1, 10: 1}.get(number, 0)  # a first stage, and a grip
    write_pickle(folder / "demos.pkl", steps)
    result, (episode,) = imported(*TASK)
    assert_succeeds_at_step_10(episode)
    assert result["changed_rewards"] == 2


def test_a_hil_serl_run_gives_each_step_once_with_its_takeovers(folder, imported):
    steps = list(foreign.serl_steps(DEMO, infos=False))
    write_pickle(folder / "buffer" / "transitions_1000.pkl", steps)
    write_pickle(folder / "demo_buffer" / "transitions_1000.pkl", steps[10:15])
    assert [episode.takeovers.tolist() for episode in imported()[1]] == [IN_10_TO_14.tolist()]
    shutil.rmtree(folder / "buffer")
    assert [episode.takeovers.tolist() for episode in imported(out="alone")[1]] == [[True] * 5]


def test_frames_for_a_classifier_are_no_demos(folder, refused):
    write_pickle(folder / "ram_200_success_images_2025.pkl", list(foreign.serl_steps(DEMO, infos=False)))
    assert "for HIL-SERL's classifier" in refused()


@pytest.mark.parametrize("storage", ["hdf5", "arrow"])
def test_a_minari_episode_ends_at_its_first_success(storage, folder, imported):
    demo = Demo(0, steps=20)
    demo.rewards = IN_10_TO_14.astype(np.float32)
    foreign.write_minari(folder, [demo], storage)
    assert_succeeds_at_step_10(imported(*TASK)[1][0])


@pytest.mark.parametrize(("key", "kind"), [("reward", "Float32"), ("success", "Bool")])
def test_a_pulse_between_two_steps_of_a_bag_counts(key, kind, folder, imported, tmp_path):
    pulse = [
        (101.04, "/judge", message(f"std_msgs/{kind}", True)),
        (101.06, "/judge", message(f"std_msgs/{kind}", False)),
    ]
    human = [(100.31, "/human", message("std_msgs/Bool", True)), (100.61, "/human", message("std_msgs/Bool", False))]
    foreign.write_messages(folder, sorted([*foreign.cell_messages([DEMO]), *pulse, *human], key=lambda each: each[0]))
    arm = "pose: /cell/current_pose\ntwist: /cell/current_twist\nwrench: /cell/wrench\ncommand: /cell/command/pose\n"
    (tmp_path / "map.yaml").write_text(f"{arm}{key}: /judge\ntakeover: /human")
    episode = imported(*TASK, "topics=map.yaml")[1][0]
    assert_succeeds_at_step_10(episode)
    assert np.flatnonzero(episode.takeovers).tolist() == [3, 4, 5]

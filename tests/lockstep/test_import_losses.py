"""What forks and other recorders write is read, refused or named in a warning. Nothing is lost in silence."""

import pickle

import foreign
import h5py
import numpy as np
import pytest
from foreign import Demo, message

TASK = ("task=reach", "camera=none")
DEMO = Demo(0, steps=8)
STEPS = np.arange(8)
ROWS = {"observation.state": DEMO.state[:-1], "action": DEMO.actions}
ARM = "pose: /cell/current_pose\ncommand: /cell/command/pose\n"


@pytest.fixture
def mapped(tmp_path):
    def mapped(key, text):
        (tmp_path / "map.yaml").write_text(text)
        return f"{key}=map.yaml"

    return mapped


def write_serl(folder, change):
    steps = list(foreign.serl_steps(DEMO, infos=False))
    for number, step in enumerate(steps):
        change(number, step)
    folder.mkdir()
    (folder / "demos.pkl").write_bytes(pickle.dumps(steps))


def write_bag(folder, *more):
    foreign.write_messages(folder, sorted([*foreign.cell_messages([DEMO]), *more], key=lambda each: each[0]))


def test_a_forks_flags_in_a_pickle_are_read(folder, imported):
    write_serl(folder, lambda at, step: step.update(rewards=0, intervened=at < 3, infos={"is_success": at >= 5}))
    _, (episode,) = imported(*TASK)
    assert (episode.info.success, episode.takeovers.tolist()) == (True, [True] * 3 + [False] * 3)


def test_an_entry_of_a_pickle_that_looks_like_a_takeover_is_not_lost(folder, imported, refused, mapped):
    write_serl(folder, lambda at, step: step.update(human_takeover=at == 2))
    assert "Write 'takeover: human_takeover'" in refused()
    assert imported(mapped("columns", "takeover: human_takeover"))[1][0].takeovers.tolist() == (STEPS == 2).tolist()


@pytest.mark.parametrize("kind", ["serl", "minari"])
def test_a_map_takes_a_number_from_infos_as_it_is(kind, folder, imported, mapped):
    if kind == "serl":
        write_serl(folder, lambda at, step: step.update(infos={"shaped": at / 10}))
    else:
        foreign.write_minari(folder, [DEMO])
        with h5py.File(folder / "data" / "main_data.hdf5", "r+") as file:
            file["episode_0/infos/shaped"] = np.append(0, STEPS / 10)
    assert imported(mapped("columns", "reward: infos.shaped"))[1][0].rewards == pytest.approx(STEPS / 10)


def test_a_minari_flag_that_looks_like_success_is_not_lost(folder, imported, refused):
    foreign.write_minari(folder, [DEMO])
    with h5py.File(folder / "data" / "main_data.hdf5", "r+") as file:
        file.move("episode_0/infos/success", "episode_0/infos/task_succeeded")
    assert "'infos.task_succeeded' may be the success" in refused()
    assert imported("success=info.task_succeeded")[1][0].info.success


@pytest.mark.parametrize("shift", [0, 4], ids=["serl's order", "another"])
def test_nineteen_values_in_another_order_are_questioned(shift, folder, imported, cli):
    def reorder(_, step):
        for key in ("observations", "next_observations"):
            step[key]["state"] = np.roll(step[key]["state"], -shift)

    write_serl(folder, reorder)
    imported(*TASK)
    assert ("do not begin with a pose of zero" in cli.log) == bool(shift)


def test_a_first_stages_reward_is_no_success(folder, imported, refused):
    stages = [np.minimum(STEPS // 2, last) * 1.0 for last in (1, 3)]
    foreign.write_table(folder, *(ROWS | {"next.reward": rewards} for rewards in stages))
    assert "1 may not mean success" in refused()
    assert [each.rewards.tolist() for each in imported("success=none")[1]] == [each.tolist() for each in stages]


@pytest.mark.parametrize(("name", "value"), [("success", 0.02), ("intervention", -1)])
def test_a_probability_or_a_missing_label_is_no_yes(name, value, folder, imported, refused, mapped):
    foreign.write_table(folder, ROWS | {name: np.full(8, value)})
    assert f"'{name}' holds {value}" in refused()
    assert imported(mapped("columns", "success: null\ntakeover: null"))[0]["steps"] == 8


def test_a_task_that_is_judged_at_its_last_step_keeps_every_step(folder, imported):
    rows = {"observation.state": np.zeros((8, 3)), "action": np.zeros((8, 1))}
    foreign.write_table(folder, *(rows | {"next.success": flags} for flags in (STEPS >= 3, STEPS == 3)), fps=20)
    gym = ("task.gym.success=info.done", "task.gym.success_at=last")
    _, episodes = imported("task=pendulum", *gym)
    assert [(each.info.steps, each.info.success) for each in episodes] == [(8, True), (8, False)]


def test_what_has_no_place_in_the_state_is_named(folder, imported, cli):
    depth = np.zeros((8, 48, 64), np.uint16)
    foreign.write_table(folder, ROWS | {"observation.wrench": DEMO.wrenches[:-1], "observation.depth": depth})
    imported(*TASK)
    assert "left out: observation.depth" in cli.log
    assert "no place for: wrench" in cli.log


def test_a_set_without_a_state_says_so(folder, imported, cli):
    foreign.write_table(folder, {"action": DEMO.actions})
    imported()
    assert "hold no state" in cli.log


def test_rows_whose_order_cannot_be_told_are_questioned(folder, imported, cli):
    ends = {"next.reward": DEMO.rewards, "next.done": DEMO.rewards > 0}
    foreign.write_table(folder, ROWS | ends | {"action": DEMO.actions[:, :4]})
    imported()
    assert "'observed:' in a map settles it" in cli.log


@pytest.mark.parametrize(("key", "kind"), [("reward", "Float32"), ("success", "Bool")])
def test_a_verdict_that_comes_after_a_bags_episode_is_named(key, kind, folder, imported, cli, mapped):
    write_bag(folder, *((at, "/judge", message(f"std_msgs/{kind}", at == 102)) for at in (100, 102)))
    assert imported(mapped("topics", f"{ARM}{key}: /judge"))[0]["successes"] == 0
    assert "/judge rose only after its episode had ended" in cli.log
    assert imported(mapped("topics", f"{ARM}{key}: /judge\ngap_seconds: 2"), out="later")[0]["successes"] == 1


def test_a_penalty_in_the_same_step_does_not_wipe_out_a_bags_reward(folder, imported, mapped):
    write_bag(folder, *((at, "/pay", message("std_msgs/Float64", pay)) for at, pay in ((100.35, 1), (100.37, -0.1))))
    assert imported(mapped("topics", f"{ARM}reward: /pay"))[1][0].rewards.tolist() == [0, 0, 0, 1]


def test_what_a_topic_map_leaves_out_or_leaves_open_is_named(folder, imported, cli, mapped):
    values = np.ones(1)
    joints = message("sensor_msgs/JointState", foreign.header(), ["elbow"], values, values, values)
    write_bag(folder, *((100 + step / 10, "/joints", joints) for step in range(9)))
    imported(*TASK, mapped("topics", f"{ARM}wrench: /cell/wrench\nstate: [/joints]"))
    assert "write 'success: /cell/success'" in cli.log
    assert "only the positions are read" in cli.log
    assert "Write 'wrench_axes: base'" in cli.log

"""`data export` and `data info`."""

import json
from dataclasses import replace
from pathlib import Path

import av
import foreign
import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import numbered_episode

from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.sources import find_episodes
from robot_rl.settings.loading import load_config

TABLE = "set/data/chunk-000/file-000.parquet"


@pytest.fixture
def episodes(tmp_path):
    made = [
        numbered_episode(0, 10, "success", takeovers=(3, 4)),
        numbered_episode(100, 7, "timeout", index=1),
        numbered_episode(200, 1, "failure", index=2),
    ]
    return [EpisodeStore(tmp_path / "ours").add(episode).load() for episode in made]


def frames(path):
    with av.open(str(path)) as file:
        return np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])


def test_lerobot_has_a_row_and_a_frame_for_each_step(cli, episodes):
    result = cli("data", "export", "path=ours", "out=set", "format=lerobot")
    assert (result["episodes"], result["steps"], result["successes"]) == (3, 18, 1)
    table, numbers = pq.read_table(TABLE).to_pydict(), [*range(10), *range(100, 107), 200]
    assert [state[-1] for state in table["observation.state"]] == numbers
    assert table["index"] == list(range(18))
    assert np.flatnonzero(table["next.done"]).tolist() == [9, 16, 17]
    assert np.flatnonzero(table["next.success"]).tolist() == [9]
    assert np.flatnonzero(table["complementary_info.is_intervention"]).tolist() == [3, 4]
    video = frames("set/videos/observation.images.wrist_1/chunk-000/file-000.mp4")
    assert video.mean((1, 2, 3)) == pytest.approx(numbers, abs=2)
    stats = json.loads(Path("set/meta/stats.json").read_text())
    assert stats["observation.state"]["std"][-1] == pytest.approx(np.std(numbers))
    assert np.ravel(stats["observation.images.wrist_1"]["mean"]) == pytest.approx(np.mean(numbers) / 255)


def test_an_export_imports_as_the_same_episodes(cli, episodes):
    cli("data", "export", "path=ours", "out=set", "format=lerobot")
    assert cli("data", "import", "path=set", "out=back")["unknown"] == []
    for before, stored in zip(episodes, find_episodes(Path("back")), strict=True):
        after = stored.load()
        assert after.info.model_copy(update={"origin": None}) == before.info
        for name in ("actions", "rewards", "takeovers", "timestamps"):
            assert np.array_equal(getattr(after, name), getattr(before, name))
        for name, values in before.observations.items():
            assert np.abs(after.observations[name] - values.astype(float)).max() <= (0 if name == "state" else 3)


def test_rows_that_changed_after_the_export_are_noticed(cli, episodes):
    cli("data", "export", "path=ours", "out=set", "format=lerobot")
    table = pq.read_table(TABLE)
    place = table.schema.get_field_index("next.reward")
    pq.write_table(table.set_column(place, "next.reward", [np.ones(18, np.float32)]), TABLE)
    assert "rows have changed" in cli("data", "import", "path=set", "out=back", fails=True)["error"]


@pytest.mark.parametrize("task", ["relocate", "handover", "flip"])
def test_every_value_of_every_kind_of_task_has_a_name(task, cli):
    spec, episode = load_config([f"task={task}"]).spec.model_copy(update={"cameras": {}}), numbered_episode()
    state, actions = np.zeros((11, spec.state_size), np.float32), np.zeros((10, spec.action_size), np.float32)
    info = episode.info.model_copy(update={"spec": spec})
    EpisodeStore(Path("ours")).add(replace(episode, info=info, observations={"state": state}, actions=actions))
    cli("data", "export", "path=ours", "out=set", "format=lerobot")
    features = json.loads(Path("set/meta/info.json").read_text())["features"]
    assert [len(set(features[key]["names"])) for key in ("observation.state", "action")] == [
        spec.state_size,
        spec.action_size,
    ]


def test_an_export_invents_neither_a_rate_nor_takeovers(cli, tmp_path):
    foreign.write_minari(tmp_path / "in", [foreign.Demo(0)])
    cli("data", "import", "path=in", "out=ours")
    arguments = ("data", "export", "path=ours", "out=set", "format=lerobot")
    assert "Give task.rate_hz=" in cli(*arguments, fails=True)["error"]
    cli(*arguments, "task.rate_hz=20")
    assert json.loads(Path("set/meta/info.json").read_text())["fps"] == 20
    assert "complementary_info.is_intervention" not in pq.read_schema(TABLE).names


def test_mp4_shows_every_observation_in_one_file_or_one_for_each_episode(cli, episodes):
    cli("data", "export", "path=ours", "out=all: é.mp4", "format=mp4")
    video = frames(Path("all: é.mp4").resolve())
    assert video.shape[1:] == (256, 512, 3)
    assert video.mean((1, 2, 3)) == pytest.approx([*range(11), *range(100, 108), 200, 201], abs=2)
    cli("data", "export", "path=ours", "out=videos", "format=mp4")
    assert [len(frames(path)) for path in sorted(Path("videos").iterdir())] == [11, 8, 2]


def test_a_refused_export_changes_nothing(cli, episodes, tmp_path):
    def refused(*arguments):
        return cli("data", "export", "path=ours", *arguments, fails=True)["error"]

    assert "format= is missing" in refused("out=set")
    assert "Did you mean 'lerobot'" in refused("out=set", "format=lerobt")
    assert "is not empty" in refused("out=ours", "format=mp4")
    last = max(Path("ours").iterdir())
    last.write_bytes(last.read_bytes()[:-1])
    assert str(last) in refused("out=set", "format=lerobot")
    assert [path.name for path in tmp_path.iterdir()] == ["ours"]


def test_info_reports_lengths_idle_steps_and_outliers(cli):
    store, names = EpisodeStore(Path("ours")), []
    for index, steps in enumerate([10, 11, 12, 10, 11, 60, 10, 12]):
        episode = numbered_episode(1, steps, "success", index=index)
        episode.actions[: 7 * (index == 2)] = 0
        episode.observations["state"][5:, 0] = 0.1 * (index == 7)
        info = episode.info.model_copy(update={"peak_force": 80.0 if index == 0 else 5.0})
        names.append(store.add(replace(episode, info=info)).path.name)
    store.add(numbered_episode(1, 100, "timeout", index=8))  # long, but like no success
    result = cli("data", "info", "path=ours")
    assert (result["lengths"], result["idle_steps"]) == ({"min": 10, "median": 11, "max": 100}, 7)
    found = {(names.index(each["file"]), each["measure"]) for each in result["outliers"]}
    assert found == {(0, "peak_force"), (2, "idle_share"), (5, "steps"), (7, "largest_move")}
    assert f"{names[5]} stands out: steps is 60" in cli.log

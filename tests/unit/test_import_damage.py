"""Missing, damaged and oversized input is refused by name, and leaves nothing behind."""

import json
import os
import pickle
import shutil
from pathlib import Path

import foreign
import h5py
import numpy as np
import pytest
from foreign import WRITERS, Demo

from robot_rl.data.importing import limits, safe_pickle

DEMOS = [Demo(0, steps=4), Demo(1, steps=3)]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "in"


@pytest.fixture
def refused(cli, tmp_path):
    def refused(*arguments):
        error = cli("data", "import", "path=in", "out=out", *arguments, fails=True)["error"]
        assert [path.name for path in tmp_path.iterdir()] == ["in"]
        return error

    return refused


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("kind", WRITERS)
def test_each_file_is_named_when_it_is_cut_short(kind, folder, refused, tmp_path):
    WRITERS[kind](folder, DEMOS)
    for path in files(folder):
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 3])
        assert str(path.relative_to(tmp_path)) in refused()
        path.write_bytes(whole)


@pytest.mark.parametrize("kind", [kind for kind in WRITERS if kind != "serl"])
def test_each_file_is_named_when_it_is_missing(kind, folder, refused, tmp_path):
    WRITERS[kind](folder, DEMOS)
    # A bag's files can be read without its metadata.
    for path in (path for path in files(folder) if path.name != "metadata.yaml"):
        whole = path.read_bytes()
        path.unlink()
        # Only its folder says that a v3 dataset had a list of episodes.
        named = path.parents[1] if path.parents[1].name == "episodes" else path
        assert str(named.relative_to(tmp_path)) in refused()
        path.write_bytes(whole)


def write_pickle(folder, content):
    folder.mkdir()
    (folder / "demos.pkl").write_bytes(pickle.dumps(content))


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("value", "said"),
    [(MakesFolder(), "mkdir"), (Path("a"), "pathlib"), (np.load, "load"), (np.array([{}]), "type 'O8'")],
    ids=["call", "object", "numpy function", "object array"],
)
def test_the_unpickler_admits_numpy_data_only(value, said, folder, refused):
    write_pickle(folder, [{**step, "infos": {"note": value}} for step in foreign.serl_steps(DEMOS[0])])
    assert said in refused()


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_the_unpickler_gives_each_array_back(protocol, tmp_path):
    grid = np.arange(24).reshape(2, 3, 4)
    arrays = [grid.astype(">f4"), np.asfortranarray(grid), grid[..., ::-1], grid > 5, np.array(0.5), np.int8(-3)]
    (tmp_path / "arrays.pkl").write_bytes(pickle.dumps(arrays, protocol))
    for loaded, array in zip(safe_pickle.load(tmp_path / "arrays.pkl"), arrays, strict=True):
        assert np.array_equal(loaded, array)


def test_nan_is_named_with_its_step(folder, refused):
    demo = Demo(0)
    demo.actions[2, 1] = np.nan
    foreign.write_minari(folder, [demo])
    assert "'actions' holds NaN or infinity, at step 2" in refused()


def change_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_dataset_may_not_point_outside_its_folder(folder, refused):
    foreign.write_lerobot(folder, DEMOS)
    change_json(folder / "meta" / "info.json", data_path="../elsewhere.parquet")
    assert "points outside its folder" in refused()


# The input below claims far more than could be read within a test's time limit, and takes no room on disk.


def test_a_pickle_past_the_limit_is_not_read(folder, refused):
    write_pickle(folder, [])
    os.truncate(folder / "demos.pkl", limits.MAX_PICKLE_BYTES + 1)
    assert f"the limit is {limits.MAX_PICKLE_BYTES:,}" in refused()


def test_lists_that_share_their_parts_are_not_unfolded(folder, refused):
    nested = [0.0]
    for _ in range(30):
        nested = [nested, nested]
    write_pickle(folder, [{**step, "actions": nested} for step in foreign.serl_steps(DEMOS[0])])
    assert "the limit is" in refused()


def test_counts_past_the_limits_are_refused_from_the_metadata(folder, refused):
    foreign.write_lerobot(folder, DEMOS[:1], version=2)
    change_json(folder / "meta" / "episodes.jsonl", length=10**9)
    assert "1,000,000,000 steps in one episode, and the limit is 100,000" in refused()
    change_json(folder / "meta" / "info.json", total_episodes=10**9)
    assert "1,000,000,000 episodes, and the limit is 100,000" in refused()
    os.truncate(folder / "meta" / "info.json", 1 << 36)
    assert "bytes of metadata" in refused()


@pytest.mark.parametrize(
    ("shapes", "said"),
    [
        ({"rewards": (10**10,)}, "steps in one episode"),
        ({"actions": (4, 10**10)}, "values in each 'actions'"),
        ({"observations/wrist_1": (5, 10**5, 10**5, 3)}, "has the shape"),
    ],
)
def test_arrays_past_the_limits_are_not_read(shapes, said, folder, refused):
    foreign.write_minari(folder, DEMOS[:1])
    with h5py.File(folder / "data" / "main_data.hdf5", "r+") as file:
        for name, shape in shapes.items():
            del file["episode_0"][name]
            file["episode_0"].create_dataset(name, shape, np.uint8, chunks=True)
    assert said in refused()


def test_an_episode_too_large_for_memory_is_refused_at_its_first_frames(folder, refused):
    foreign.write_serl(folder, [Demo(0, steps=1, size=256)])
    (step,) = pickle.loads((folder / "demos.pkl").read_bytes())
    shutil.rmtree(folder)
    write_pickle(folder, [{**step, "next_observations": step["observations"], "dones": False}] * 6000)
    assert "pass the limit of 1 GiB" in refused()

"""Bags as rosbag2 leaves them: compressed, split, converted, or unfinished."""

import shutil
import sqlite3
from contextlib import closing

import foreign
import pytest
import yaml
from foreign import Demo

DEMOS = [Demo(0, steps=6), Demo(1, steps=4)]
MESSAGES = list(foreign.cell_messages(DEMOS))
TASK = ("task=reach", "camera=none")
SUFFIXES = {"mcap": "mcap", "sqlite3": "db3"}
each_storage = pytest.mark.parametrize("storage", SUFFIXES)


def expect_every_step(imported):
    for demo, episode in zip(DEMOS, imported(*TASK)[1], strict=True):
        assert episode.observations["state"] == pytest.approx(demo.state, abs=1e-5)
        assert episode.actions == pytest.approx(demo.actions, abs=1e-4)
        assert episode.info.success


def edit_metadata(folder, edit):
    content = yaml.safe_load((folder / "metadata.yaml").read_text())
    edit(content["rosbag2_bagfile_information"])
    (folder / "metadata.yaml").write_text(yaml.safe_dump(content))


def write_parts(folder, storage, cut):
    """As with --max-bag-size: the metadata of the whole, and numbered files."""
    foreign.write_messages(folder, MESSAGES, storage)
    suffix, part = SUFFIXES[storage], folder.with_name("part")
    (folder / f"in.{suffix}").unlink()
    for number, messages in enumerate((MESSAGES[:cut], MESSAGES[cut:])):
        foreign.write_messages(part, messages, storage)
        (part / f"part.{suffix}").rename(folder / f"in_{number}.{suffix}")
        shutil.rmtree(part)
    edit_metadata(folder, lambda bag: bag.update(relative_file_paths=[f"in_0.{suffix}", f"in_1.{suffix}"], files=[]))


@each_storage
@pytest.mark.parametrize("compression", ["file", "message"])
def test_a_compressed_bag_imports_and_without_its_metadata_says_so(storage, compression, folder, imported, refused):
    foreign.write_messages(folder, MESSAGES, storage, compression)
    metadata = (folder / "metadata.yaml").rename(folder.with_name("aside"))
    assert all(words in refused(*TASK) for words in ("compressed", "metadata.yaml is missing"))
    metadata.rename(folder / "metadata.yaml")
    expect_every_step(imported)


@each_storage
def test_an_episode_across_two_files_is_never_cut_in_two(storage, folder, imported, refused, cli):
    write_parts(folder, storage, cut=20)
    one_part = cli("data", "import", f"path=in/in_1.{SUFFIXES[storage]}", "out=out", *TASK, fails=True)["error"]
    assert "parts of one recording. Give path=" in one_part
    metadata = (folder / "metadata.yaml").rename(folder.with_name("aside"))
    assert "ros2 bag reindex" in refused(*TASK)
    metadata.rename(folder / "metadata.yaml")
    expect_every_step(imported)


def test_numbered_files_of_separate_recordings_import(folder, imported):
    write_parts(folder, "mcap", cut=len(list(foreign.cell_messages(DEMOS[:1]))))
    (folder / "metadata.yaml").unlink()
    expect_every_step(imported)


@each_storage
def test_a_qos_that_only_the_metadata_has_loses_no_message(storage, folder, imported):
    """As in several of rosbag2's own sample bags."""
    forever = {"sec": 9223372036, "nsec": 854775807}
    qos = {"history": "unknown", "depth": 0, "reliability": "reliable", "durability": "volatile"}
    qos |= {"liveliness": "automatic", "avoid_ros_namespace_conventions": False}
    qos |= {name: dict(forever) for name in ("deadline", "lifespan", "liveliness_lease_duration")}
    foreign.write_messages(folder, MESSAGES, storage)
    edit_metadata(
        folder, lambda bag: bag["topics_with_message_count"][0]["topic_metadata"].update(offered_qos_profiles=[qos])
    )
    expect_every_step(imported)


def test_a_killed_recorders_database_is_not_read_without_its_log(folder, imported, refused, tmp_path):
    foreign.write_messages(tmp_path / "live", MESSAGES, "sqlite3")
    with closing(sqlite3.connect(tmp_path / "live" / "live.db3", isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 20").fetchall()
        database.execute("DELETE FROM messages WHERE id > 20")
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(tmp_path / "live", folder, ignore=shutil.ignore_patterns("metadata.yaml"))
    remedy = refused(*TASK).split("'")[-2]
    with closing(sqlite3.connect(folder / "live.db3")) as database:
        database.execute(remedy)
    expect_every_step(imported)


def test_a_killed_recorders_mcap_is_named_with_its_remedy(folder, refused):
    foreign.write_messages(folder, MESSAGES)
    (folder / "metadata.yaml").unlink()
    (folder / "in.mcap").write_bytes((folder / "in.mcap").read_bytes()[:-500])
    assert "in.mcap: it is cut short, as when its recorder is killed. mcap recover" in refused(*TASK)


def test_a_type_without_a_definition_is_not_called_damage(folder, refused):
    foreign.write_messages(folder, MESSAGES, "sqlite3")
    with closing(sqlite3.connect(folder / "in.db3", isolation_level=None)) as database:
        database.execute("UPDATE message_definitions SET encoding = 'unknown' WHERE id = 1")
    assert "whose definition rosbag2 did not find" in refused(*TASK)

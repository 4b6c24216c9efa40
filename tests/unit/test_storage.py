import os
import pickle

import numpy as np
import pytest
from helpers import numbered_episode

from robot_rl.core.errors import DataError
from robot_rl.data import container
from robot_rl.data.episodes import EpisodeStore, StoredEpisode


@pytest.fixture
def store(tmp_path):
    return EpisodeStore(tmp_path / "épisodes [1]")


def test_an_episode_comes_back_whole(store):
    episode = numbered_episode(takeovers=[2])
    episode.extras["later"] = np.arange(3.0)
    store.add(episode)
    (loaded,) = (stored.load() for stored in store.episodes())
    assert loaded.info == episode.info
    for name in ("observations", "actions", "rewards", "takeovers", "timestamps", "extras"):
        np.testing.assert_equal(getattr(loaded, name), getattr(episode, name))


def test_any_cut_or_flipped_bit_gives_an_error_that_names_the_file(store):
    path, rng = store.add(numbered_episode(steps=2)).path, np.random.default_rng(0)
    whole = path.read_bytes()
    damaged = [b"", pickle.dumps([1]), *(whole[:length] for length in rng.integers(1, len(whole), 50))]
    for position in rng.integers(0, len(whole), 400):
        damaged.append(whole[:position] + bytes([whole[position] ^ 1 << rng.integers(8)]) + whole[position + 1 :])
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(DataError, match=path.name):
            StoredEpisode.at(path).load()


def test_a_newer_format_is_refused_by_name(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", 99)
        store.add(numbered_episode())
    with pytest.raises(DataError, match="version 99"):
        store.episodes()


def test_an_oversized_file_is_refused_unread(store):
    stored = store.add(numbered_episode())
    os.truncate(stored.path, container.MAX_FILE_BYTES + 1)
    with pytest.raises(DataError, match="limit of 2 GiB"):
        stored.load()


def test_a_crash_while_writing_leaves_the_earlier_episodes_and_no_other(store, monkeypatch):
    first = store.add(numbered_episode())
    monkeypatch.setattr(os, "fsync", lambda descriptor: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.add(numbered_episode(50))
    assert store.episodes() == [first]


def test_a_discard_leaves_the_file_and_survives_a_half_written_mark(store):
    first, second, third = (store.add(numbered_episode(index, index=index)) for index in range(3))
    store.discard(first.id)
    with (store.folder / "marks.jsonl").open("a") as marks:
        marks.write('{"id": "cut sho')
    assert store.episodes() == [second, third]
    store.discard(third.id)
    assert store.episodes() == [second]
    assert first.path.exists()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_marks_that_an_editor_saved_without_their_last_newline_all_count(newline, store):
    store.discard("a")
    store.discard("b")
    path = store.folder / "marks.jsonl"
    path.write_bytes(path.read_bytes().strip().replace(b"\n", newline))
    assert store.discarded() == {"a", "b"}
    store.discard("c")
    assert store.discarded() == {"a", "b", "c"}
    path.write_bytes(path.read_bytes().replace(b'"b"', b"b"))
    with pytest.raises(DataError, match=r"marks\.jsonl: its line 2"):
        store.discarded()


@pytest.mark.parametrize("line", ["discard b", '{"id": "b", "mark": "discard"},', '{"id": "b", "mark": discard}'])
def test_a_typed_last_line_is_not_taken_for_one_that_a_crash_cut(line, store):
    store.discard("a")
    with (store.folder / "marks.jsonl").open("a") as marks:
        marks.write(line)
    with pytest.raises(DataError, match="its line 2"):
        store.discarded()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "mark": "Discard"}', "Unknown mark 'Discard'. Did you mean 'discard'"),
        ('{"id": "b", "mark": "false success"}', "Did you mean 'false_success'"),
        ('{"id": "b", "mark": null}', "Unknown mark"),
        ('{"ID": "b", "mark": "discard"}', "should be of the form"),
        ('"b"', "should be of the form"),
        ('{"id": "a", "mark": "restore"}', "restores nothing"),
    ],
)
def test_a_mistyped_mark_is_refused_with_its_line(line, cause, store):
    store.discard("a")
    with (store.folder / "marks.jsonl").open("a") as marks:
        marks.write(f"\n{line}")
    with pytest.raises(DataError, match=rf"marks\.jsonl: its line 3 is refused.*{cause}"):
        store.episodes()

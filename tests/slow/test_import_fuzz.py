"""Random damage to every format gives episodes or an error that names the file."""

import numpy as np
import pytest
from foreign import WRITERS, Demo

from robot_rl.core.errors import DataError
from robot_rl.jobs.importing import Importer

DEMOS = [Demo(0, steps=4), Demo(1, steps=3)]
TRIALS = 40


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "in"


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def steps_or_error(folder):
    """Any error but a `DataError` fails the test."""
    try:
        return sum(episode.info.steps for episode in Importer(folder, None, {}, []).episodes())
    except DataError as error:
        assert str(folder) in str(error)  # noqa: PT017
        return str(error)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_cut_anywhere_gives_every_step_or_a_clear_error(kind, folder):
    WRITERS[kind](folder, DEMOS)
    rng, outcomes = np.random.default_rng(0), []
    for path in rng.choice(files(folder), TRIALS):
        whole = path.read_bytes()
        path.write_bytes(whole[: rng.integers(len(whole))])
        outcomes.append(steps_or_error(folder))
        path.write_bytes(whole)
    assert {outcome for outcome in outcomes if isinstance(outcome, int)} <= {7}


@pytest.mark.parametrize("kind", WRITERS)
def test_altered_bytes_give_episodes_or_a_clear_error(kind, folder):
    """Most of these formats have no checksum, so an altered number is just another number."""
    WRITERS[kind](folder, DEMOS)
    rng, outcomes = np.random.default_rng(0), []
    for path in rng.choice(files(folder), TRIALS):
        whole = path.read_bytes()
        altered, count = np.frombuffer(whole, np.uint8).copy(), rng.choice([1, 4, 32])
        altered[rng.integers(len(whole), size=count)] = rng.integers(256, size=count)
        path.write_bytes(altered.tobytes())
        outcomes.append(steps_or_error(folder))
        path.write_bytes(whole)
    assert any(isinstance(outcome, str) for outcome in outcomes)

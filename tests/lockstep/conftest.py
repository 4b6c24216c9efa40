"""Fixtures for the tests of `data import`."""

import pytest

from robot_rl.runs.sources import find_episodes


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "in"


@pytest.fixture
def imported(cli, tmp_path):
    """Imports the folder `in`. Returns the last line and the episodes."""

    def imported(*arguments, out="out"):
        result = cli("data", "import", "path=in", f"out={out}", *arguments)
        return result, [stored.load() for stored in find_episodes(tmp_path / out)]

    return imported


@pytest.fixture
def refused(cli):
    return lambda *arguments: cli("data", "import", "path=in", "out=out", *arguments, fails=True)["error"]

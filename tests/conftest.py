import fcntl
import json
import logging
import os
import signal
from contextlib import ExitStack, closing

import pytest
from helpers import TINY, WITH_PLUGINS, Command

from robot_rl.acting.status import ActorStatus
from robot_rl.cli.main import main
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.settings.loading import load_config

_REAL_TIME_FOLDERS = ("ros", "browser", "slow")
_LOWEST_PRIORITY = 19


def _runs_in_real_time(item):
    return item.path.parent.name in _REAL_TIME_FOLDERS


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Real-time tests share one worker, which begins with them, so that no two cells compete for the cores."""
    items.sort(key=lambda item: not _runs_in_real_time(item))
    for item in items:
        # The others go file by file, so that a module's fixtures are built once.
        item.add_marker(pytest.mark.xdist_group("real_time" if _runs_in_real_time(item) else item.path.stem))


def pytest_runtest_setup(item):
    """The other workers only compute, and take the time that the real-time tests leave."""
    if "PYTEST_XDIST_WORKER" in os.environ and not _runs_in_real_time(item):
        os.setpriority(os.PRIO_PROCESS, 0, _LOWEST_PRIORITY)


@pytest.fixture(scope="session", autouse=True)
def own_config_folder(tmp_path_factory):
    """Keeps the tests' plug-ins out of the developer's list of trusted code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", folder := str(tmp_path_factory.mktemp("config")))
        patch.setitem(WITH_PLUGINS, "XDG_CONFIG_HOME", folder)
        yield


@pytest.fixture(autouse=True)
def plain_logging():
    """A command that runs in this process takes the log for its terminal, which would hide it from later tests."""
    yield
    logger = logging.getLogger("robot_rl")
    logger.handlers, logger.propagate = [], True


@pytest.fixture
def start(tmp_path):
    """Starts `robot-rl` processes in a folder outside the repository, and stops any that are left."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            command = Command(tmp_path, *arguments, **options)
            stack.callback(command.stop)
            return command

        yield start


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs `robot-rl` in this process, which saves its imports. Returns the last line, and keeps the log."""
    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}

    def cli(*arguments, fails=False):
        status = main([str(argument) for argument in arguments])
        out, cli.log = capsys.readouterr()
        assert bool(status) == fails, cli.log
        assert "Traceback" not in cli.log
        result = json.loads(out.splitlines()[-1])
        if fails:
            assert cli.log.count(result["error"]) == 1
        return result

    yield cli
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def lockstep():
    """Builds an actor on a lockstep twin. Returns both."""
    with ExitStack() as stack:

        def lockstep(*overrides, demonstrate=False):
            config, status = load_config(overrides), ActorStatus()
            robot = stack.enter_context(closing(LockstepRobot(config, status, demonstrate)))
            return build_actor(config, robot, status), robot

        yield lockstep


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished lockstep run, which all workers share. Copy it before changing it."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    folder = shared / "tiny"
    folder.mkdir(exist_ok=True)
    with (shared / "tiny.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "run" / "summary.json").exists():
            Command(folder, "train", *TINY, "transport=local", "stop.robot_minutes=0.3", "run_dir=run").finish()
    return folder / "run"

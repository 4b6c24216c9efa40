import json
import logging
import signal
from contextlib import ExitStack, closing

import pytest
from helpers import TINY, Command

from robot_rl.acting.status import ActorStatus
from robot_rl.cli.main import main
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.settings.loading import load_config

# Tests run in two lanes. Those that need most of two cores in real time share one, so they never meet.
_HEAVY = (
    "test_ros_training.py",
    "test_ros_console.py",
    "test_ros_fleet.py",
    "test_ros_lifetime.py",
    "test_ros_recovery.py",
    "test_franka.py",
    "test_disk.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # The learning run goes first, beside the other lane's real-time tests, which mostly wait.
    items.sort(key=lambda item: not item.path.name.startswith("test_ros"))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("heavy" if item.path.name in _HEAVY else "light"))
        # These run on the wall clock, where a stall of a shared machine rightly trips a watchdog. Reruns are listed.
        if item.path.name.startswith(("test_ros", "test_franka", "test_docs")):
            item.add_marker(pytest.mark.flaky(reruns=1))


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
    logger = logging.getLogger("robot_rl")
    logger.handlers, logger.propagate = [], True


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
    """A finished lockstep run. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("tiny")
    Command(folder, "train", *TINY, "transport=local", "stop.robot_minutes=0.3", "run_dir=run").finish()
    return folder / "run"

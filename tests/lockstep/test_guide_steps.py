"""What the guide's page may ask for, and what it is refused."""

from contextlib import closing

import pytest
from helpers import wait_for

from robot_rl.core.errors import ConfigError
from robot_rl.jobs.guide import Guide
from robot_rl.settings.loading import load_config


def step(guide, name):
    return next(each for each in guide.describe() if each["name"] == name)


def test_a_step_waits_for_the_files_of_those_before_it(tmp_path):
    guide = Guide(tmp_path, [], [], 0)
    for name, cause in (("demos", "Teach the task first"), ("train", "Record demos"), ("export", "Train first")):
        with pytest.raises(ConfigError, match=cause):
            guide.start(name)
    with pytest.raises(ConfigError, match="Unknown camera"):
        guide.frame("../secret", "start")


def test_crops_are_written_as_a_camera_file_that_later_steps_take(tmp_path):
    guide = Guide(tmp_path, ["camera.size=32", "episodes=3"], ["stop.streak=5"], 0)
    (tmp_path / "task.yaml").write_text(
        "name: mine\ngoal: {position: [0.5, 0, 0.1]}\nreset: {position: [0.5, 0, 0.2]}\n"
        "workspace: {low: [0.4, -0.1, 0.05], high: [0.6, 0.1, 0.3]}\n"
    )
    guide.crop({"wrist_1": (0.1, 0.2, 0.8, 0.9)})
    guide.crop({"wrist_2": (0.0, 0.0, 0.5, 0.5)})
    views = load_config([f"camera={tmp_path}/cameras.yaml"]).camera.views
    assert [(view.crop, view.width) for view in views.values()] == [((0.1, 0.2, 0.8, 0.9), 32), ((0, 0, 0.5, 0.5), 32)]
    files = f"task={tmp_path}/task.yaml camera={tmp_path}/cameras.yaml"
    assert step(guide, "demos")["commands"][0].startswith(f"robot-rl record episodes=3 {files} ")
    assert step(guide, "train")["commands"][0].startswith(f"robot-rl train {files} stop.streak=5 ")


def test_a_command_that_fails_shows_its_cause(tmp_path):
    with closing(Guide(tmp_path, ["task=reach", "teleop=none"], [], 0)) as guide:
        guide.start("demos")
        with pytest.raises(ConfigError, match="Another step is running"):
            guide.start("check")
        assert "Nobody can demonstrate" in wait_for(lambda: step(guide, "demos")["error"])

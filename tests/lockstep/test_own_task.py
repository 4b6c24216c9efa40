import shutil

import pytest
from helpers import ROOT, TINY

from robot_rl.core.errors import ConfigError
from robot_rl.core.seeds import start_seed
from robot_rl.settings.loading import load_config


@pytest.fixture
def own(tmp_path):
    return shutil.copytree(ROOT / "examples" / "own_task", tmp_path / "my task", ignore=lambda *_: ["__pycache__"])


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_trains_from_any_folder_and_its_policy_says_what_has_moved(cli, own):
    cli("train", *TINY, "task=my task/task.yaml", "transport=local", "stop.robot_minutes=0.05", "run_dir=run")
    assert cli("data", "info", "path=run/demos")["successes"] == 2
    own.rename("moved")
    error = cli("eval", "policy=run", "episodes=1", fails=True)["error"]
    assert f"{own}/scene.py, which does not exist" in error
    assert "give task.scene=FOLDER/scene.py:PressButton" in error
    result = cli("eval", "policy=run", "episodes=1", "task.scene=moved/scene.py:PressButton", "task.max_steps=3")
    assert (result["task"], result["episodes"]) == ("press_button", 1)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("task.yaml", "scene.py", "other.py", "my task/other.py, which does not exist"),
        ("task.yaml", ":PressButton", ":Press", "no such name"),
        ("task.yaml", "max_steps: 80", "gripper: true", "moves a gripper"),
        ("scene.xml", 'type="slide"', 'kind="slide"', "MuJoCo cannot load"),
        ("scene.xml", "<worldbody>", '<option timestep="0.003"/><worldbody>', "must divide 0.02 s"),
        ("scene.xml", '<body name="box" mocap="true"', '<body name="box"', 'needs mocap="true"'),
        ("scene.py", '"scene.xml"', '"other.xml"', "my task/other.xml, which does not exist"),
        ("scene.py", '"peg"', '"hnd"', "Did you mean 'hand'"),
        ("scene.py", "PRESSED_HEIGHT = 0.028", "PRESSED_HEIGHT = mm(28)", "scene.py, line 9"),
        ("scene.py", "def distance", "def length", "lacks distance"),
        ("scene.py", '("button",)', '("button")', "PressButton.watched is 'button'"),
        ("scene.py", '("button",)', '("buton",)', "Did you mean 'button'"),
        ("scene.py", '("button",)', '("box",)', "what `watched` names: box"),
        ("scene.py", "[0.5 + x, y, 0]", "[0.5 + x, y]", "PressButton.place returned"),
        ("scene.py", "0.04, 2)", "0.04, 3)", "scene.py, line 21"),
        ("scene.py", "return bool(", "bool(", "PressButton.succeeded returned None"),
        ("scene.py", "Move(offset)", "offset", "must return a robot_rl.Move"),
        ("scene.py", "Move(offset)", "Move(offset[:3])", "six finite numbers"),
        ("scene.py", "Move(offset)", "Move(offset, 'close')", "no fingers"),
        ("scene.py", "return float(", "return np.nan * (", "PressButton.distance returned"),
    ],
)
def test_a_mistake_gives_one_message_and_no_run_folder(cli, own, file, old, new, message):
    edit(own / file, old, new)
    assert message in cli("train", f"task={own}/task.yaml", "transport=local", "run_dir=run", fails=True)["error"]
    assert not (own.parent / "run").exists()


def test_a_mistake_that_shows_only_during_an_episode_names_its_line(lockstep, own):
    edit(own / "scene.py", "offset[2] -= 0.01", "offset[6] -= 0.01")
    actor, _ = lockstep(f"task={own}/task.yaml", "camera=none", demonstrate=True)
    with pytest.raises(ConfigError, match=r"PressButton\.expert raised IndexError: .*scene\.py, line 30"):
        actor.run_episode(None, "demo", 0, start_seed("demo", 0, 0))


def test_meshes_are_found_beside_the_scene_and_a_tool_may_be_ones_own(lockstep, own):
    (own / "spike.obj").write_text("v 0 0 0\nv .01 0 0\nv 0 .01 0\nv 0 0 .01\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    spike = '<asset><mesh file="spike.obj"/></asset><worldbody><geom name="spike" type="mesh" mesh="spike"/>'
    edit(own / "scene.xml", "<worldbody>", spike)
    (own / "tool.xml").write_text(
        '<mujoco><worldbody><body gravcomp="1"><geom size="0.03"/><site name="tool"/></body></worldbody></mujoco>'
    )
    edit(own / "scene.py", '"peg"', '"tool.xml"')
    with pytest.raises(ConfigError, match="Unknown camera 'wrist_1'"):
        load_config([f"task={own}/task.yaml"])
    assert lockstep(f"task={own}/task.yaml", "camera=none")[1].twin.model.geom("spike").rbound > 0


def test_an_arm_may_be_ones_own_and_must_have_motors(lockstep, own, monkeypatch):
    monkeypatch.chdir(own)
    shutil.copy(ROOT / "sim" / "arms" / "ur5e.xml", "my_arm.xml")
    edit(own / "my_arm.xml", ' gravcomp="1"', "")
    _, robot = lockstep("robot.arm=my_arm.xml", "camera=none")
    robot.idle(0.5)
    assert robot.twin.truth().tool.position == pytest.approx([0.5, 0, 0.084], abs=1e-4)
    edit(own / "my_arm.xml", "<motor", '<motor gear="2"')
    with pytest.raises(ConfigError, match="plain <motor>"):
        load_config(["robot.arm=my_arm.xml"])
    with pytest.raises(ConfigError, match="Did you mean 'ur5e'"):
        load_config(["robot.arm=ur5"])


def extend(own, members):
    edit(own / "scene.py", "    def distance", f"    {members}\n\n    def distance")


def test_a_scene_may_remember_a_contact_and_fail_on_it(lockstep, own):
    extend(own, 'def update_memory(self, truth): return {"touched": truth.touching("tool", "button")}')
    extend(own, 'def has_failed(self, truth): return truth.memory["touched"]')
    extend(own, 'keep_off = ("box",)')  # which carries the button
    actor, _ = lockstep(f"task={own}/task.yaml", "camera=none", demonstrate=True)
    info = actor.run_episode(None, "demo", 0, start_seed("demo", 0, 0)).info
    assert (info.ending, info.collided) == ("failure", True)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ('keep_off = "box"', "PressButton.keep_off is 'box'"),
        ('keep_off = ("bux",)', "Did you mean 'box'"),
        ('def update_memory(self, truth): return {"at": truth.tool.position}', "a dict with text keys"),
        ('def update_memory(self, truth): return {"log": "x" * 10_000}', "at most 10000 characters"),
        ("def has_failed(self, truth): pass", "PressButton.has_failed returned None"),
        ('def colours(self, truth): return {"lamp": (255, 0, 0, 1)}', "four numbers from 0 to 1"),
        ('def colours(self, truth): return {"lamp": (1, 0, 0, 1)}', "'lamp'"),
    ],
)
def test_a_mistake_in_following_an_episode_is_named(lockstep, own, members, message):
    extend(own, members)
    with pytest.raises(ConfigError, match=message):
        lockstep(f"task={own}/task.yaml", "camera=none")

import shutil
from pathlib import Path

import pytest

from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.processes.job import Job
from robot_rl.settings.aliases import RENAMED, current_name
from robot_rl.settings.cell_fit import require_fit
from robot_rl.settings.config import Config
from robot_rl.settings.keys import is_known, known_keys
from robot_rl.settings.loading import CONFIG_FOLDER, load_config, split_paths
from robot_rl.settings.yaml_files import dump


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("agent.discont=0.9", "Did you mean 'agent.discount'"),
        ("+agent.discont=0.9", "Did you mean 'agent.discount'"),
        ("task=peg_in", "Did you mean 'peg_insert'"),
        ("task=../agent/sac", "Unknown task"),
        ("task.scene=raech", "Did you mean 'reach'"),
        ("transport=locl", "Did you mean 'local'"),
        ("agent.discount=1.5", "agent.discount=1.5 is refused: it should be less than 1"),
        ("agent.discount=nan", "agent.discount=nan"),
        ("agent.discount=0,5", "Write a decimal as 0.5"),
        ("stop.robot_minutes=-1", "greater than 0"),
        ("seed=one", "valid integer"),
        ("seed=true", "should be a number"),
        ("seed=", "seed= is refused"),
        ("seed=[1", "Cannot read the value"),
        ("seed=${nothing}", "nothing"),
        ("seed", "key=value"),
        ("task:=reach", "Write task=reach"),
        ("namespace=1st", "ROS namespace"),
        ("camera.names=[a,a]", "distinct"),
        ("task.rate_hz=30", "nearest that does is 25"),
        ("task.rate_hz=2", "safety.command_timeout"),
        ("task.workspace.high=[0.451,0.05,0.11]", "at least 0.005 m"),
        ("task.workspace.high=[1,1]", "task.workspace.high"),
        ("task.reset.position=[0.5,0,0.5]", "inside the workspace"),
        ("safety.stop_force=10", "above max_force"),
        ("robot=cell transport=local", "needs transport=ros"),
        ("teleop=external transport=local", "no person"),
        ("seed=" + "1" * 5000, "longer than"),
    ],
)
def test_a_mistake_is_named(overrides, message):
    with pytest.raises(ConfigError) as error:
        load_config(overrides.split())
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("path", sorted(CONFIG_FOLDER.glob("*/*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_choice_loads_and_means_the_same_when_copied_or_stored(path, tmp_path):
    needs = {
        "franka": ["robot.host=unused"],
        "plugin": ["robot.driver=my:Arm"],
        "twin_so101": ["task=so101_pick_place"],
        "classifier": ["reward.path=unused.classifier", "camera=wrist"],
        "function": ["reward.function=builtins:bool"],
    }.get(path.stem, [])
    config = load_config(["task=reach_pose", "camera=none", *needs, f"{path.parent.name}={path.stem}"])
    assert not config.differences(load_config(base=config.model_dump(mode="json")))
    copy = shutil.copy(path, tmp_path)
    copied = load_config(["task=reach_pose", "camera=none", *needs, f"{path.parent.name}={copy}"])
    assert not config.differences(copied), "An agent's file that builds on no other needs `defaults: []`."


def test_a_file_builds_on_what_its_defaults_name_and_an_agents_else_on_default(tmp_path):
    def agent(text):
        (tmp_path / "mine.yaml").write_text(f"{text}\nn_step: 7")
        return load_config([f"agent={tmp_path}/mine.yaml"]).agent

    assert agent("") == load_config(["agent.n_step=7"]).agent
    assert agent("defaults: [serl]") == load_config(["agent=serl", "agent.n_step=7"]).agent
    with pytest.raises(ConfigError, match="Did you mean 'serl'"):
        agent("defaults: [srel]")


def test_the_cameras_that_a_task_brings_yield_to_a_choice_of_cameras():
    assert load_config(["task=handover"]).camera.names == ("second_top", "second_side")
    assert load_config(["task=handover", "camera=none"]).camera.names == ()


def test_the_limits_in_a_users_task_file_also_hold_over_a_stored_config(tmp_path):
    stored = load_config(["task=reach"]).model_dump(mode="json")
    (tmp_path / "mine.yaml").write_bytes(dump({"task": stored["task"], "safety": {"max_force": 9}}))
    assert load_config([f"task={tmp_path}/mine.yaml"], stored).safety.max_force == 9


@pytest.mark.parametrize(
    ("mode", "override"),
    [
        ("task=pendulum", "agent.takeover_penalty=0.2"),
        ("task=pendulum", "safety.max_force=10"),
        ("robot=twin", "robot.franka.payload_mass=1"),
        ("agent=default", "agent.temperature=0.1"),
        ("agent=default", "agent.network.channels=16"),
        ("stop.robot_minutes=5", "stop.streak=10"),
        ("teleop=spacemouse", "teleop.axes=[1,0,2,3,4,5]"),
    ],
)
def test_a_key_without_effect_is_reported(mode, override, caplog):
    load_config([mode])
    assert not caplog.messages
    load_config([mode, override])
    (message,) = caplog.messages
    assert message.startswith(f"{override.partition('=')[0]} has no effect with ")


def test_a_key_without_effect_is_also_reported_from_a_file(tmp_path, caplog):
    (tmp_path / "mine.yaml").write_text("takeover_penalty: 0.2\ncached_views: 3")  # the second is its default
    load_config(["task=pendulum", f"agent={tmp_path}/mine.yaml"])
    assert [message.split()[0] for message in caplog.messages] == ["agent.takeover_penalty"]


def test_a_renamed_key_works_in_overrides_files_and_stored_configs(tmp_path, monkeypatch):
    monkeypatch.setitem(RENAMED, "task.title", "task.name")
    monkeypatch.setitem(RENAMED, "task.limits", "safety")
    expected = load_config(["task.name=007", "safety.max_force=9"])
    assert load_config(["task.title=007", "task.limits.max_force=9"]) == expected
    stored = expected.model_dump(mode="json")
    stored["task"] |= {"title": stored["task"].pop("name"), "limits": stored.pop("safety")}
    assert load_config(base=stored) == Config.model_validate(stored) == expected
    assert load_config(["safety.max_force=8"], stored).safety.max_force == 8
    path = tmp_path / "mine.yaml"
    path.write_bytes(dump(stored["task"]).replace(b"'007'", b"007"))
    assert load_config([f"task={path}"]) == expected
    path.write_text("limits:\n  max_force: -1\n" + MINE)
    with pytest.raises(ConfigError, match=r"line 2: safety\.max_force=-1"):
        load_config([f"task={path}"])
    path.write_text("title: other\n" + MINE)
    with pytest.raises(ConfigError, match="both are given"):
        load_config([f"task={path}"])


def test_every_old_name_leads_to_a_key_and_hides_none():
    assert all(is_known(new) and current_name(new) == new for new in RENAMED.values())
    assert all(current_name(key) == key for key in known_keys())


def test_values_take_hydras_forms_whatever_their_order():
    config = load_config(["agent.learning_rate=1e-3", "agent=sac", "camera.names=[wrist_2]", "seed=${task.max_steps}"])
    assert (config.agent.learning_rate, config.agent.demo_share) == (0.001, 0)
    assert (config.camera.names, config.seed) == (("wrist_2",), 100)


@pytest.mark.parametrize("text", ["my runs/é,1", "${seed}", "a=b (1)", "007", "it's"])
def test_paths_stay_text(text):
    assert split_paths([f"out={text}"], ["out"]) == ({"out": Path.cwd() / text}, [])


def test_a_quoted_path_in_the_home_folder_is_found():
    assert split_paths(["out='~/my runs'"], ["out"])[0]["out"] == Path.home() / "my runs"


def test_a_run_with_its_own_twin_takes_a_unique_namespace_and_a_cell_none():
    config = load_config()
    assert len({"/", Job.create("train", config).namespace, Job.create("train", config).namespace}) == 3
    assert Job.create("cell", config).namespace == Job.create("train", load_config(["robot=cell"])).namespace == "/"


def test_an_outside_cell_expects_a_person():
    config = load_config(["robot=cell"], base=load_config().model_dump(mode="json"))
    assert (config.robot.attended, config.teleop.kind) == (True, "external")


@pytest.mark.parametrize(
    ("text", "message"),
    [("name: a\n\tscene: b", r"mine\.yaml.*line 2"), ("name: a\nname: b", "duplicate key name"), ("- a", "task")],
)
def test_a_broken_task_file_is_named(tmp_path, monkeypatch, text, message):
    folder = shutil.copytree(CONFIG_FOLDER, tmp_path / "config")
    (folder / "task" / "mine.yaml").write_text(text)
    monkeypatch.setattr("robot_rl.settings.groups.CONFIG_FOLDER", folder)
    with pytest.raises(ConfigError, match=message):
        load_config(["task=mine"])


MINE = """name: mine
goal: {position: [0.5, 0, 0.02], tolerance: 2e-3}
workspace: {low: [0.4, -0.1, 0], high: [0.6, 0.1, 0.2]}
reset: {position: [0.5, 0, 0.1]}
"""


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_task_file_needs_nothing_else_and_is_judged_by_its_goal_or_the_button(tmp_path, encode):
    path = tmp_path / "my tâche.yaml"
    path.write_bytes(encode(MINE))
    config = load_config([f"task={path}"])
    assert (config.task.scene, config.task.goal.tolerance, config.reward_kind) == (None, 0.002, "pose")
    assert load_config([f"task={path}", "task.goal=null", "robot=cell"]).reward_kind == "button"


def test_a_device_file_builds_on_the_profile_of_its_kind(tmp_path):
    (tmp_path / "arm.yaml").write_text("kind: ur\nbridge: {wrench: /ft_data}")
    (tmp_path / "eyes.yaml").write_text(
        "names: [a, b]\nsources:\n  a: {kind: realsense, serial: 0123}\n  b: {kind: video, path: b.mp4}"
    )
    config = load_config([f"robot={tmp_path}/arm.yaml", f"camera={tmp_path}/eyes.yaml"])
    assert (config.robot.bridge.wrench, config.robot.base_frame, config.teleop.kind) == (
        "/ft_data",
        "base_link",
        "spacemouse",
    )
    assert (config.camera.sources["a"].serial, config.camera.sources["b"].path) == ("0123", str(tmp_path / "b.mp4"))
    assert config.robot.attended


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINE + "name: again", "line 5: duplicate"),
        (MINE + "\tgripper: true", "line 5"),
        (MINE.replace("tolerance", "tolerence"), "Did you mean 'task.goal.tolerance'"),
        (MINE.replace("0.02]", "0.3]"), "goal.position must lie inside"),
        (MINE.replace("0.02]", "0.1]"), "every episode would succeed"),
        (MINE.replace("0.2]", "yes]"), "should be a number"),
        (MINE.replace("name: mine", ""), "task.name is missing"),
        ("", "holds no"),
        ("#" * 300_000, "larger than the limit"),
    ],
    ids=range(9),
)
def test_a_mistake_in_a_users_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_config([f"task={tmp_path}/mine.yaml"])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("robot=franka camera=none", "needs robot.host"),
        ("robot=ur", "camera.sources has no 'wrist_1'"),
        ("robot=ur camera=none teleop=simulated", "ground truth"),
        ("robot=plugin camera=none", "needs 'driver'"),
        ("reward=pose", "needs task.goal"),
        ("camera.crops.wrist_1.box=[0,0,640,480]", "from 0 to 1"),
        ("camera.crops.wirst_1.box=[0,0,1,1]", "Did you mean 'wrist_1'"),
        ("camera=realsense camera.sources.wrist_1.seriel=1", "Did you mean 'camera.sources.wrist_1.serial'"),
    ],
)
def test_a_cell_that_cannot_work_is_refused(overrides, message):
    with pytest.raises(ConfigError, match=message):
        load_config(overrides.split())


def test_naming_the_same_robot_again_keeps_its_tool_and_its_teleop():
    tool = ["robot=franka", "robot.host=unused", "robot.franka.tool_position=[0,0,0.05]", "teleop.frame=facing"]
    trained = load_config([*tool, "camera=none"])
    assert load_config(["robot=franka"], trained.model_dump(mode="json")) == trained


@pytest.mark.parametrize("change", ["safety.speed_scale=0.2", "task.reset.position=[0.5,0,0.09]"])
def test_a_cell_that_would_ignore_a_limit_or_a_start_is_refused(change):
    require_fit(load_config(["safety.max_force=20"]), load_config(["task.max_steps=5"]))
    with pytest.raises(RobotRLError, match=change.partition("=")[0]):
        require_fit(load_config(), load_config([change]))


@pytest.mark.parametrize("command", [["train", "demo_episodes=0"], ["record", "out=demos"]], ids=lambda each: each[0])
@pytest.mark.parametrize("given", [[], ["robot.attended=false"]])
def test_only_the_command_line_lets_a_real_arm_start_by_itself(command, given, cli, tmp_path, monkeypatch):
    def note(job, lock=None):
        raise ConfigError(f"attended: {job.config.robot.attended}")

    monkeypatch.setattr(f"robot_rl.cli.{command[0]}.run_job", note)
    (tmp_path / "arm.yaml").write_text("kind: franka\nhost: 127.0.0.1\nattended: false\n")
    result = cli(*command, "robot=arm.yaml", "task=reach_pose", "camera=none", *given, fails=True)
    assert result["error"] == f"attended: {not given}"


def test_real_cameras_get_photometric_jitter_unless_told_otherwise():
    cell = ["robot=cell", "task=reach_pose"]
    strengths = [load_config(each).agent.photometric for each in ([], cell, [*cell, "agent.photometric=0"])]
    assert strengths == [0, 1, 0]

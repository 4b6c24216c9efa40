"""YAML as people write it: the clean result, or a message with the file and the line."""

import codecs
import random
import shutil
from pathlib import Path

import pytest
import yaml

from robot_rl.core.errors import ConfigError, DataError
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import CONFIG_FOLDER, load_config
from robot_rl.settings.yaml_files import YamlFile, dump

ROOT = Path(__file__).parents[2]
TASK = """name: tâche
goal: {position: [0.5, 0, 0.02], tolerance: 2e-3}
workspace:
  low: [0.4, -0.1, 0]
  high: [0.6, 0.1, 0.2]
reset:
  position: [0.5, 0, 0.1]
  steps:
    - retreat: 0.01
    - retreat: 0.02
rate_hz: 10
"""
SAVES = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "notepad's utf-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian utf-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}
PROMPT = "Pay ${oc.env:HOME}, ${seed} or \\${ (é) and see scene.xml"


def parse(text, group="teleop"):
    return YamlFile(Path("my.yaml"), text if isinstance(text, bytes) else text.encode(), group)[group]


def refusal(call, *arguments):
    with pytest.raises(ConfigError) as error:
        call(*arguments)
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.fixture
def write(tmp_path):
    """Writes a group's file in an awkward folder, and returns the override that names it."""
    folder = tmp_path / "mes données ${x}, 2"
    folder.mkdir()

    def write(group, text):
        (folder / f"{group}.yaml").write_text(text, encoding="utf-8")
        return f"{group}={folder / group}.yaml"

    write.folder = folder
    return write


def saved(config, path):
    run = RunFolder(path)
    run.demos.folder.mkdir(parents=True)
    run.begin(config)
    return run


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_however_an_editor_saves_a_file_its_values_and_lines_are_the_same(save):
    samples = [*ROOT.glob("examples/**/*.yaml"), *ROOT.glob("benchmarks/agents/*.yaml")]
    assert len(samples) > 3
    for text in [TASK, *(path.read_text() for path in samples)]:
        assert parse(save(text), "task") == yaml.safe_load(text.replace("2e-3", "0.002"))
    assert refusal(parse, save("# é\na: 1\na: 2\n")).startswith("my.yaml, line 3: duplicate")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, 0.001) for text in ("1e-3", "1E-3", "1.e-3", "+.001", "1.0e-03")],
        *[(text, text) for text in ("0123", "089", "00", "1:30", "2026-01-02", "1.2.3", "???", "a,5", "=")],
        *[("1e3", 1000.0), ("-.5", -0.5), ("1_000", 1000), ("0x1F", 31), ("yes", True), ("~", None)],
        *[("'0,5'", "0,5"), ("'1e-3'", "1e-3"), ("!!str 5", "5"), ("{a: , b: 1}", {"a": None, "b": 1})],
        *[("[0,0,1,1]", [0, 0, 1, 1]), ("[0,5]", [0, 5]), ("[0.5,0, 0.1]", [0.5, 0, 0.1])],
        *[("[1,0, 0,0]", [1, 0, 0, 0]), ("[1, # not 0,5\n    2]", [1, 2]), ("[01,02]", ["01", "02"])],
    ],
)
def test_a_plug_in_gets_the_value_that_was_meant_also_from_a_stored_file(text, value):
    keys = parse(f"options:\n  x: {text}\n")
    assert repr(keys["options"]["x"]) == repr(value)
    assert repr(parse(dump(keys))) == repr(yaml.safe_load(dump(keys))) == repr(keys)


@pytest.mark.parametrize("text", ["0123", "123", "12e345", "1.10", "0x1F", "1_0", "no", "1,5"])
def test_a_key_that_takes_text_keeps_its_spelling(text):
    keys = parse(f"sources:\n  a:\n    serial: {text}\n    path: {text}\n", "camera")
    assert keys["sources"]["a"] == {"serial": text, "path": text}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\tb: 1", "line 2: it holds a tab"),
        ("a: 1\nb:\t2", "line 2: it holds a tab"),
        ("a: [1,\n\t2]", "line 2: it holds a tab"),
        ("a:\xa01\nb: 2", "line 1: it holds a no-break space"),
        ("a:\n\xa0\xa0b: 2", "line 2: it holds a no-break space"),
        ("a: 1\nb: 2\n'a': 3", "line 3: duplicate key a, first given on line 1"),
        ("a:\n- {b: 1,\n   b: 2}", "line 3: duplicate key b, first given on line 2"),
        ("a: 1\noptions: {gain: 0,5, b: 1}", "line 2: an entry in braces is not of the form"),
        ("options: {port:/dev/a}", "line 1: an entry in braces is not of the form"),
        ("a: 1\nb:2\nc: 3", "line 2: it is not of the form"),
        ("a: 1\nb: [1, 2\nc: 3\n", "line 2: while parsing a flow sequence"),
        ("a: 1\nb: Next: the plug", "line 2: a colon is out of place"),
        ("a: !!python/tuple [1]", "line 1: the tag '!!python/tuple'"),
        ("a: !!int one", "line 1: 'one' is not what"),
        ("a: &x 1\nb: *x", "line 2: aliases"),
        ("a: " + "[" * 1000, "line 1: it is over 32 levels"),
    ],
    ids=lambda each: repr(each)[:30],
)
def test_what_yaml_would_misread_is_refused_with_its_line(text, message):
    assert refusal(parse, text).startswith(f"my.yaml, {message}")


@pytest.mark.parametrize("content", ["a: 1\nb: é\n".encode("cp1252"), b"a: \0"])
def test_what_is_not_plain_text_is_refused(content):
    assert refusal(parse, content).endswith("Save it as UTF-8.")


@pytest.mark.parametrize(
    ("group", "text", "line", "message"),
    [
        ("task", TASK.replace("name", "nmae"), 1, "Did you mean 'task.name'"),
        ("task", TASK.replace("retreat: 0.02", "retraet: 0.02"), 10, "Did you mean 'retreat'"),
        ("task", TASK.replace("retreat: 0.02", "retreat: 2"), 10, "less than or equal to 0.3 m"),
        ("task", TASK.replace("[0.5, 0, 0.1]", "[0,5,0,0,1]"), 7, "at most 3 items"),
        ("task", TASK.replace("[0.5, 0, 0.1]", "[0.5, 0]"), 7, "too few"),
        ("task", TASK.replace("[0.5, 0, 0.1]", "[0.5, 0, 1]"), 7, "must lie inside"),
        ("task", TASK.replace("  high: [0.6, 0.1, 0.2]\n", ""), 3, "task.workspace.high is missing"),
        ("task", TASK.replace("rate_hz: 10", "rate_hz: 30"), 11, "does not divide"),
        ("task", TASK + "scene: gone.py:Scene", 12, "does not exist"),
        ("robot", "safty: {}\nrobot: {kind: twin}", 1, "Unknown key 'safty'"),
        ("robot", "kind: ur\nfranka.payload_mass: 1", 2, "form for the command line"),
        ("camera", "names: [a]\nsources:\n  a:\n    kind: video", 4, "needs 'path'"),
        ("teleop", "teleop:\n  kind: none\n  frame: FACING", 3, "Did you mean 'facing'"),
        ("reward", "kind: any\nparts:\n- kind: sensor\n- {kind: sensor, frames: yes}", 4, "should be a number"),
        ("agent", "n_step: 2\ndiscount: .nan", 2, "finite"),
    ],
    ids=range(15),
)
def test_a_wrong_key_or_value_is_refused_with_its_line(write, group, text, line, message):
    error = refusal(load_config, [write(group, text)])
    assert error.startswith(f"{write.folder / group}.yaml, line {line}: ")
    assert message in error


@pytest.mark.parametrize("override", ["task.rate_hz=30", "task.reset.position=[0.5, 0]", "task.max_steps=0"])
def test_a_file_is_not_blamed_for_an_override(write, override):
    assert refusal(load_config, [write("task", TASK), override]).startswith(override.partition("=")[0])


def test_bench_names_the_line_in_an_agents_file(cli, tmp_path):
    (tmp_path / "mon idée.yaml").write_bytes(SAVES["notepad's utf-16"]("n_step: 2\ndiscont: 0.9\n"))
    error = cli("bench", "agents=[default,mon idée.yaml]", "out=results", fails=True)["error"]
    assert error.startswith(f"{tmp_path}/mon idée.yaml, line 2: Unknown key 'agent.discont'")


@pytest.mark.parametrize("in_files", [True, False], ids=["files", "overrides"])
def test_text_stays_as_typed_through_a_save_and_a_resume(write, tmp_path, monkeypatch, in_files):
    monkeypatch.chdir(tmp_path if in_files else write.folder)
    camera = "names: [a]\nsources:\n  a: {kind: realsense, serial: 012345}\n  b: {kind: video, path: vidéo 1.mp4}"
    values = {
        "task.name": "2026",
        "task.reset.prompt": PROMPT,
        "camera.sources.a": "{kind:realsense,serial:012345}",
        "camera.sources.b.kind": "video",
        "camera.sources.b.path": "vidéo 1.mp4",
        "robot.options.serial": "12e3",
        "robot.options.port": "/dev/série 1",
        "robot.options.gain": "1e-3",
    }
    files = [
        write("task", TASK.replace("tâche", "2026").replace("reset:", f"reset:\n  prompt: {PROMPT}")),
        write("camera", camera),
        write("robot", "kind: twin\noptions: {serial: 12e3, port: /dev/série 1, gain: 1e-3}"),
    ]
    first = load_config(files if in_files else [f"{key}={value}" for key, value in values.items()])
    resumed = load_config(base=saved(first, tmp_path / "run").stored_config())
    assert not resumed.differences(first)
    assert (resumed.task.name, resumed.task.reset.prompt) == ("2026", PROMPT)
    assert resumed.camera.sources["a"].serial == "012345"
    assert resumed.camera.sources["b"].path == str(write.folder / "vidéo 1.mp4")
    assert resumed.robot.options == {"serial": "12e3", "port": "/dev/série 1", "gain": 0.001}


def test_a_runs_config_that_is_edited_is_read_like_any_file(tmp_path):
    run = saved(load_config(["camera=realsense", "camera.sources.wrist_1.serial=0123"]), tmp_path)
    path = tmp_path / "config.yaml"
    text = path.read_text()
    line = text.splitlines().index("  discount: 0.97") + 1
    path.write_bytes(SAVES["notepad's utf-16"](text.replace("'0123'", "0124")))
    assert load_config(base=run.stored_config()).camera.sources["wrist_1"].serial == "0124"
    path.write_text(text.replace("0.97", "97"))
    assert refusal(load_config, [], run.stored_config()).startswith(f"{path}, line {line}: agent.discount=97")
    path.write_text(text.replace("0.97", "0,97"))
    assert refusal(load_config, [], run.stored_config()).startswith(f"{path}, line {line}: agent.discount=0,97")
    path.write_text(text.replace(" 0.97", "\t0.97"))
    with pytest.raises(DataError, match=f"config.yaml, line {line}: it holds a tab"):
        run.stored_config()


def test_a_file_among_the_packaged_ones_is_read_like_any_other(tmp_path, monkeypatch):
    folder = shutil.copytree(CONFIG_FOLDER, tmp_path / "config")
    monkeypatch.setattr("robot_rl.settings.groups.CONFIG_FOLDER", folder)
    (folder / "camera/lab.yaml").write_text("names: [a]\nsources:\n  a: {kind: realsense, serial: 0123}")
    assert load_config(["camera=lab"]).camera.sources["a"].serial == "0123"
    (folder / "agent/default.yaml").write_text("n_step: 2\ndiscount: 2")
    assert refusal(load_config).startswith(f"{folder}/agent/default.yaml, line 2: agent.discount=2")


def test_a_mistyped_file_is_refused_clearly_or_survives_storage():
    rng, read = random.Random(0), 0
    for _ in range(200):
        text = list(TASK)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 3)] = rng.choice(["", *"\t\n\r ,:-#?!&*|>%'\"[]{}0e.\\\x85\u2028", "!!int "])
        try:
            keys = parse("".join(text), "task")
        except ConfigError as error:
            message = str(error)
        else:
            read, message = read + 1, "my.yaml"
            assert parse(dump(keys), "task") == keys
        assert message.startswith("my.yaml")
    assert 30 < read < 170

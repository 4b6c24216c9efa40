"""Finds the names that users rely on. Run it to add the new ones to public_names.txt; it never removes a line."""

import ast
import contextlib
import dataclasses
import inspect
import io
import re
from pathlib import Path

import robot_rl
from robot_rl.acting.operator_requests import REQUESTS
from robot_rl.cli.main import COMMANDS, main
from robot_rl.data.link import transfer
from robot_rl.settings.aliases import RENAMED
from robot_rl.settings.keys import GROUPS, known_keys
from robot_rl.settings.loading import CONFIG_FOLDER

RECORD = Path(__file__).with_suffix(".txt")
# They take no type.
_HELPERS = {"offer": "service {} Trigger", "_offer": "service {} Trigger", "LatestStatus": "topic {} String"}


def recorded():
    return set(RECORD.read_text().splitlines())


def current():
    keys = (f"key {key}" for key in (*known_keys(), *old_keys()))
    choices = (f"choice {group}={path.stem}" for group in GROUPS for path in (CONFIG_FOLDER / group).glob("*.yaml"))
    return {*python_names(), *commands(), *keys, *choices, *topics_and_services()}


def old_keys():
    for old, new in RENAMED.items():
        yield from (old + key.removeprefix(new) for key in known_keys() if f"{key}.".startswith(f"{new}."))


def python_names():
    for name in robot_rl.__all__:
        found = getattr(robot_rl, name)
        yield from _class_names(name, found) if inspect.isclass(found) else _call_names(name, found)


def _class_names(name, kind):
    yield f"python {name}"
    ours = [base for base in kind.__mro__ if base.__module__.startswith("robot_rl.")]
    yield from (f"python {name} is a {base.__name__}" for base in ours[1:] if base.__name__ in robot_rl.__all__)
    fields = (field.name for field in dataclasses.fields(kind)) if dataclasses.is_dataclass(kind) else ()
    # Pydantic adds members of its own to each class.
    members = {each for base in ours for each in vars(base) if not each.startswith("model_")}
    for member in {*members, *fields, *getattr(kind, "model_fields", ())}:
        if member.startswith("_") and member not in ("__init__", "__call__"):
            continue
        if inspect.isroutine(value := getattr(kind, member, None)):
            yield from _call_names(f"{name}.{member}", value)
        else:
            yield f"python {name}.{member}"
    yield from (f"python {name} requires {member}" for member in getattr(kind, "__abstractmethods__", ()))


def _call_names(name, function):
    """The required arguments share a line. Each optional one has its own, so that a new one is only an addition."""
    required, arguments = [], [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(arguments, 1):
        keyword = each.kind is each.KEYWORD_ONLY
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"python {name} takes {'*' if each.kind is each.VAR_POSITIONAL else '**'}{each.name}"
        elif each.default is each.empty:
            required.append(f"{each.name}=" if keyword else each.name)
        else:
            yield f"python {name} takes {each.name}=" + ("" if keyword else f" in place {place}")
    yield f"python {name}({', '.join(required)})"


def commands():
    """Each command, and its subcommands and keys as `robot-rl --help` lists them."""
    yield from (f"command {name}" for name in COMMANDS)
    with contextlib.redirect_stdout(io.StringIO()) as usage:
        main(["--help"])
    command = ""
    for name, subcommand, rest in re.findall(r"^  (\S*) +(?:(\w+):)?(.*)", usage.getvalue(), re.MULTILINE):
        command = name or command
        words = f"command {command} {subcommand}".strip()
        yield words
        yield from (f"{words} {key}" for key in re.findall(r"[\w.]+=", rest))


def topics_and_services():
    """From the nodes' source, since no one cell has them all: each name that stands beside a message's type."""
    for path in (Path(robot_rl.__file__).parent / "nodes").rglob("*.py"):
        nodes, forms = list(ast.walk(ast.parse(path.read_text()))), {}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.endswith((".msg", ".srv")):
                kind = "topic" if node.module.endswith(".msg") else "service"
                forms |= {each.name: f"{kind} {{}} {each.name}" for each in node.names if each.name != "SetParameters"}
        for node in nodes:
            for what, text in _pairs(node):
                word = getattr(what, "id", None) or getattr(what, "attr", None)
                if form := (_HELPERS | forms).get(word):
                    yield from map(form.format, _spellings(text))


def _pairs(node):
    """What may be a type or a helper, with what may be a name."""
    if isinstance(node, ast.Call):
        yield from zip(node.args, node.args[1:], strict=False)
        if (getattr(node.func, "id", None) or getattr(node.func, "attr", None)) in _HELPERS:
            yield from ((node.func, argument) for argument in node.args)
    elif isinstance(node, ast.Dict):
        yield from zip(node.values, node.keys, strict=True)
    elif isinstance(node, ast.DictComp):
        yield node.value, node.key


def _spellings(node):
    if isinstance(node, ast.Name) and isinstance(shared := getattr(transfer, node.id, None), str):
        return [shared]
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    text = "".join(str(part.value) if isinstance(part, ast.Constant) else "NAME" for part in parts)
    if text == "operator/NAME":
        return [f"operator/{request}" for request in REQUESTS]
    # A leading NAME is an arm's prefix or, before a slash, a name that the user or another line gives.
    text = "" if text.startswith("NAME/") else text.removeprefix("NAME")
    return [text] if re.fullmatch(r"/?[a-z][\w/]*", text) else []


if __name__ == "__main__":
    new = current() - recorded()
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | new)))
    print(*sorted(new), f"Added {len(new)} names to {RECORD.name}.", sep="\n")

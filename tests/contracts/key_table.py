"""Writes the tables of keys in docs/configuration.md from the settings classes. `make docs` runs it."""

import ast
import inspect
import itertools
from functools import cache
from pathlib import Path
from typing import Literal, get_args, get_origin

from robot_rl.core.settings import flatten
from robot_rl.core.units import Plausible, Unit
from robot_rl.settings.config import Config
from robot_rl.settings.keys import declared, key_of, section_of
from robot_rl.settings.loading import load_config

PAGE = Path(__file__).parents[2] / "docs" / "configuration.md"
MARK = "<!-- `make docs` writes all that follows from the settings classes. -->\n"


@cache
def descriptions(model):
    """The docstring under each field, its bases' included."""
    found = {}
    for base in reversed([base for base in model.__mro__ if base.__module__.startswith("robot_rl.")]):
        for field, text in itertools.pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                found[field.target.id] = " ".join(text.value.value.split())
    return found


def fields(model=Config, prefix=""):
    """Each key, its field and its description. A section that has a description of its own takes one row."""
    for name, field in model.model_fields.items():
        key, text = key_of(name, field, prefix), descriptions(model).get(name)
        if section_of(field) and not text:
            yield from fields(section_of(field), f"{key}.")
        else:
            assert text, f"{model.__name__}.{name} needs a docstring under it, for the table of keys."
            yield key, field, text


def show(value):
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.10g}"
    return "none" if value in (None, "", {}) else f"`{value}`"


def bounds(field):
    """The lowest and the highest value, each None if there is none, and each with a sign if it is itself refused."""
    low = high = None
    for mark in declared(field):
        if isinstance(mark, Plausible):
            return show(mark.low), show(mark.high)
        for name, sign in (("ge", ""), ("gt", ">")):
            low = sign + show(getattr(mark, name)) if hasattr(mark, name) else low
        for name, sign in (("le", ""), ("lt", "<")):
            high = sign + show(getattr(mark, name)) if hasattr(mark, name) else high
    return low, high


def allowed(field):
    if choices := [show(each) for kind in declared(field) if get_origin(kind) is Literal for each in get_args(kind)]:
        return ", ".join(choices)
    low, high = bounds(field)
    unit = next((mark.symbol for mark in declared(field) if isinstance(mark, Unit)), "")
    return f"{low} to {high} {unit}".strip() if low and high else f"from {low} {unit}".strip() if low else unit


def tables():
    agent = flatten(load_config().agent.model_dump(), "agent.")
    sections = {}
    for key, field, text in fields():
        default = "" if field.is_required() or section_of(field) else show(field.default)
        if key in agent and default and show(agent[key]) != default:
            default += f"; {show(agent[key])} in `default`"
        title = f"`{key.split('.')[0]}`" if "." in key else "The run"
        sections.setdefault(title, []).append(f"| `{key}` | {default} | {allowed(field)} | {text} |\n")
    head = "| Key | Default | Range | Meaning |\n|---|---|---|---|\n"
    return "".join(f"\n## {title}\n\n{head}{''.join(rows)}" for title, rows in sections.items())


def page():
    return PAGE.read_text().partition(MARK)[0] + MARK + tables()


if __name__ == "__main__":
    PAGE.write_text(page())

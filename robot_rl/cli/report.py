"""`robot-rl report`: tables, figures and tests from a benchmark's result files."""

from collections.abc import Sequence
from typing import Any

from robot_rl.bench.study import load_studies
from robot_rl.bench.study_report import write_report
from robot_rl.cli.arguments import only_paths
from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.evaluation.sequential import Design

_PATHS = {"path": "the folder of result files", "out": "the folder for the report"}
_RANGES = {"group": (int, 1, 20), "looks": (int, 1, 20), "alpha": (float, 0.0001, 0.5)}
_KEYS = (*_PATHS, *_RANGES, "against")


def run(arguments: Sequence[str]) -> dict[str, Any]:
    options, others = {}, []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if equals and key not in _KEYS:
            raise unknown_choice("key", key, _KEYS)
        if equals and key not in _PATHS:
            options[key] = value
        else:
            others.append(argument)
    path, out = only_paths("report", others, **_PATHS)
    if out.is_file():
        raise ConfigError(f"out={out} is a file, not a folder.")
    against = options.pop("against", None)
    design = Design(**{key: _number(key, text) for key, text in options.items()})
    studies = load_studies(path, against)
    return {"runs": sum(len(study.results) for study in studies), **write_report(studies, design, against, out)}


def _number(key: str, text: str) -> Any:
    kind, low, high = _RANGES[key]
    refusal = ConfigError(
        f"{key}={text} is refused: it should be a {'whole ' if kind is int else ''}number from {low} to {high}."
    )
    try:
        number = kind(text)
    except ValueError:
        raise refusal from None
    if not low <= number <= high:
        raise refusal
    return number

"""`robot-rl data`: check, count, import, export, recrop and relabel episodes."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, only_paths, refuse_unused, required
from robot_rl.core import signals
from robot_rl.core.episode import Episode
from robot_rl.core.errors import ConfigError, DataError, RobotRLError, unknown_choice
from robot_rl.data.episodes import NOTE, EpisodeStore, StoredEpisode
from robot_rl.data.recrop import recrop
from robot_rl.data.revisions import notes_on
from robot_rl.data.summary import summarise
from robot_rl.jobs.exporting import FORMATS, Exporter, export_terms
from robot_rl.jobs.importing import OWN_KEYS, Importer, WithoutTask, checked
from robot_rl.jobs.relabelling import Relabeller
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import find_episodes
from robot_rl.settings.loading import load_config, split_paths

_PATH = "an episode, a folder of them or a run folder"
_PROGRESS_SECONDS = 5
_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    commands = {"info": _info, "import": _import, "export": _export, "recrop": _recrop, "relabel": _relabel}
    if not arguments or arguments[0] not in commands:
        raise unknown_choice("data command", "".join(arguments[:1]), commands)
    return commands[arguments[0]](arguments[1:])


def _info(arguments: Sequence[str]) -> dict[str, Any]:
    summary = summarise(find_episodes(*only_paths("data info", arguments, path=_PATH)))
    for outlier in summary["outliers"]:
        _log.info("%(file)s stands out: %(measure)s is %(value)g, and the median is %(median)g.", outlier)
    return summary


def _import(arguments: Sequence[str]) -> dict[str, Any]:
    own, others = _take_out(arguments, OWN_KEYS)
    paths, overrides = split_paths(others, ["path", "out", "topics", "columns", *OWN_KEYS])
    refuse_unused("data import", overrides, [*TRAINING_KEYS, "episodes", "seed", "reward"])
    path = required(paths, "path", "a pickle, a dataset, a bag or a folder of them")
    importer = Importer(path, paths.get("topics"), own, overrides, paths.get("columns"))
    return _store(importer.episodes(), paths) | importer.report()


def _export(arguments: Sequence[str]) -> dict[str, Any]:
    own, others = _take_out(arguments, ["format", "like"])
    paths, overrides = split_paths(others, ["path", "out", "format", "like"])
    pairs = {} if "like" in own else dict(override.split("=", 1) for override in overrides)
    if unused := sorted(pairs.keys() - {"task.rate_hz"}):
        raise ConfigError(
            f"robot-rl data export takes path=, out=, format=, like= and task.rate_hz=, not '{unused[0]}'."
        )
    if "format" not in own:
        raise ConfigError(f"format= is missing: {' or '.join(FORMATS)}.")
    if own["format"] not in FORMATS:
        raise unknown_choice("format", own["format"], FORMATS)
    found, out = _find(paths), required(paths, "out", "a new folder, or one .mp4 file")
    exporter = Exporter(found, checked(WithoutTask, pairs).rate_hz, _check_signals)
    one_file = own["format"] == "mp4" and out.suffix.lower() == ".mp4" and not out.is_dir()
    write: Callable[[Path], None] = exporter.to_lerobot if own["format"] == "lerobot" else exporter.to_videos
    if "like" in own:
        if own["format"] != "lerobot":
            raise ConfigError("like= is for format=lerobot.")
        config = load_config(overrides, RunFolder(paths["path"]).stored_config(), runs_code_of=())
        write = partial(exporter.to_lerobot, terms=export_terms(own["like"], config), task=config.agent.base.prompt)
    with _whole_or_not(out) as scratch:
        (exporter.to_one_video if one_file else write)(scratch)
    infos = [stored.info for stored in found]
    counts = {"steps": sum(info.steps for info in infos), "successes": sum(info.success for info in infos)}
    return {"episodes": len(infos), **counts, "format": own["format"], "out": str(out)}


def _recrop(arguments: Sequence[str]) -> dict[str, Any]:
    paths, overrides = split_paths(arguments, ["path", "out"])
    if not overrides or not all(override.startswith("camera") for override in overrides):
        raise ConfigError("robot-rl data recrop takes path=, out=, and the new views as camera= or camera.* keys.")
    found, views = _find(paths), load_config(overrides).camera.views
    coarse: set[str] = set()
    result = _store((recrop(stored, views, coarse.add) for stored in found), paths, notes_on(found))
    for name in sorted(coarse):
        _log.warning("With no uncropped video, '%s' was cut from the old view, and is coarser than a live one.", name)
    return result


def _relabel(arguments: Sequence[str]) -> dict[str, Any]:
    paths, overrides = split_paths(arguments, ["path", "out"])
    groups = {override.partition("=")[0].partition(".")[0] for override in overrides}
    if groups - {"task"} != {"reward"}:
        raise ConfigError("robot-rl data relabel takes path=, out=, the new reward=, and task= if that needs its goal.")
    found = _find(paths)
    relabeller = Relabeller(paths["path"], found, overrides)
    return _store(map(relabeller.apply, found), paths, notes_on(found)) | relabeller.changes


def _take_out(arguments: Sequence[str], keys: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The values of a command's own keys, and the other arguments."""
    own, others = {}, []
    for argument in arguments:
        key, equals, value = argument.lstrip("+").partition("=")
        if equals and (key in keys or (key.startswith("views.") and "views" in keys)):
            own[key] = value
        else:
            others.append(argument)
    return own, others


def _find(paths: Mapping[str, Path]) -> list[StoredEpisode]:
    if not (found := find_episodes(required(paths, "path", _PATH))):
        raise DataError(f"{paths['path']} holds no episodes.")
    return found


def _store(episodes: Iterable[Episode], paths: Mapping[str, Path], notes: Sequence[str] = ()) -> dict[str, Any]:
    """`notes` has one text for each episode, if any."""
    out, said_at = required(paths, "out", "the folder for the new episodes"), time.monotonic()
    with _whole_or_not(out) as scratch:
        store = EpisodeStore(scratch)
        for count, episode in enumerate(episodes, 1):
            _check_signals()
            stored = store.add(episode)
            if notes and notes[count - 1]:
                store.mark(stored.id, NOTE, text=notes[count - 1])
            if time.monotonic() - said_at > _PROGRESS_SECONDS:
                _log.info("%d episodes so far.", count)
                said_at = time.monotonic()
    return {**summarise(find_episodes(out)), "out": str(out)}


@contextmanager
def _whole_or_not(out: Path) -> Iterator[Path]:
    """A path to write to, which becomes `out` at the end, so that a part is never mistaken for all of the demos."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ConfigError(f"out={out} is not empty. Choose a new {'name' if out.is_file() else 'folder'}.")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        yield Path(scratch, "out")
        Path(scratch, "out").replace(out)


def _check_signals() -> None:
    if signals.stop_requested():
        raise RobotRLError("Stopped by a signal. Nothing was written.")

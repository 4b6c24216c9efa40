"""A skill's acceptance report, from its recorded trials."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from robot_rl.data import container
from robot_rl.data.episodes import EpisodeStore, StoredEpisode
from robot_rl.evaluation.tally import succeeded_alone
from robot_rl.runs.run_folder import provenance
from robot_rl.skills.acceptance import CATCH_SECONDS, caught_faults, first_alarm
from robot_rl.skills.monitor import Monitor

_FAULT_TRIALS, _MAX_VIDEOS = 20, 50


def write_report(out: Path, trials: EpisodeStore, score: dict[str, Any], monitor: Monitor) -> dict[str, Any]:
    """Write `report.md`, `report.json` and `failures/` into `out`. Returns what is added to the trials' `score`."""
    stored = trials.episodes()
    sound = [each for each in stored if succeeded_alone(each.info)]
    seconds, false_alarms = [], 0
    for episode in map(StoredEpisode.load, sound):
        seconds.append(episode.seconds)
        false_alarms += first_alarm(monitor, episode) is not None
    failed = [each for each in stored if not succeeded_alone(each.info)]
    failures = [_failure(out, each, monitor, with_video=number < _MAX_VIDEOS) for number, each in enumerate(failed)]
    for_faults = [each.load() for each in sound[:_FAULT_TRIALS]]
    added = {
        "cycle": _spread(seconds),
        "force": _spread([each.info.peak_force for each in stored]),
        "monitor": {
            "calibrated": bool(monitor.peaks),
            "false_alarms": false_alarms,
            "failures_caught": sum(failure["alarm"] is not None for failure in failures),
            "fault_trials": len(for_faults),
            "faults_caught": caught_faults(monitor, for_faults),
        },
    }
    report = {**score, **added, "failures": failures, **provenance()}
    container.write_atomically(out / "report.json", json.dumps(report, indent=2).encode() + b"\n")
    container.write_atomically(out / "report.md", _markdown(report).encode())
    return added | {"report": str(out / "report.md")}


def _failure(out: Path, stored: StoredEpisode, monitor: Monitor, with_video: bool) -> dict[str, Any]:
    from robot_rl.data.exporting.mp4 import write_mp4

    episode, info = stored.load(), stored.info
    alarm, video = first_alarm(monitor, episode), f"failures/trial-{info.index}.mp4"
    if with_video := with_video and bool(info.spec.cameras):
        write_mp4(out / video, info.spec, [episode])
    return {
        "trial": info.index,
        "ending": "intervention" if info.takeover_steps else info.ending,
        "peak_force": round(info.peak_force, 1),
        "alarm": alarm and f"{alarm.outcome.reason} at {alarm.seconds:g} s",
        "video": video if with_video else None,
    }


def _spread(values: list[float]) -> dict[str, float] | None:
    points = np.quantile(values, [0.5, 0.95, 1]).round(2).tolist() if values else None
    return dict(zip(("median", "p95", "max"), points, strict=True)) if points else None


def _markdown(report: dict[str, Any]) -> str:
    successes, episodes, monitor = report["successes"], report["episodes"], report["monitor"]
    low, high = report["interval"]

    def spread(key: str, unit: str) -> str:
        return ", ".join(f"{value:g} {unit}" for value in report[key].values()) if report[key] else "none"

    rows = {
        "Successes without help": f"**{successes} of {episodes}**, which is {low:.1%} to {high:.1%} at 95% confidence",
        "Cycle of a success: median, 95th percentile, longest": spread("cycle", "s"),
        "Peak force of a trial: median, 95th percentile, largest": spread("force", "N"),
        "Trials within the task's force limit": report.get("within_force_limit"),
        "Trials with a collision": report.get("collisions"),
        "Successes that the monitor would have ended": f"{monitor['false_alarms']} of {successes}",
        "Failures that the monitor would have ended": f"{monitor['failures_caught']} of {episodes - successes}",
        **{
            f"A {name} camera, caught within {CATCH_SECONDS:g} s": f"{count} of {monitor['fault_trials']}"
            for name, count in monitor["faults_caught"].items()
        },
    }
    lines = [f"# Acceptance report: {report['task']}", "", f"**Not accepted.** {report['shortfall']}\n"]
    lines = lines if report["shortfall"] else lines[:2]
    lines += [f"The trials ran on `robot={report['robot']}`, with the policy of SHA-256 `{report['sha256']}`.", ""]
    lines += ["| Measure | Result |", "|---|---|"]
    lines += [f"| {name} | {value} |" for name, value in rows.items() if value is not None]
    lines += [
        "",
        "The monitor did not act during the trials. It was run on their recordings afterwards, and the cameras' faults",
        "were put into those." + ("" if monitor["calibrated"] else " **This policy's monitor is not calibrated.**"),
    ]
    if report["failures"]:
        lines += ["", "| Failed trial | Ending | Peak force | The monitor's alarm | Video |", "|---|---|---|---|---|"]
    for each in report["failures"]:
        video = f"[play]({each['video']})" if each["video"] else ""
        lines.append(
            f"| {each['trial']} | {each['ending']} | {each['peak_force']:g} N | {each['alarm'] or ''} | {video} |"
        )
    return "\n".join([*lines, ""])

"""Fits a monitor to a policy's successful episodes, and packs it."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import Episode
from robot_rl.core.pose import Pose
from robot_rl.core.spec import Spec
from robot_rl.core.state import Observation, Placement, placements
from robot_rl.data import container
from robot_rl.data.episodes import StoredEpisode
from robot_rl.skills.features import features_of
from robot_rl.skills.monitor import Monitor, Watch

KIND = "monitor"
MIN_EPISODES, _MAX_EPISODES = 5, 100
_BANK_FRAMES = 1200
_LARGEST = 1e9  # JSON has no infinity


def calibrate(spec: Spec, stored: Sequence[StoredEpisode]) -> Monitor:
    """From the latest successes. With fewer than `MIN_EPISODES` the monitor stays uncalibrated.

    This is conformal prediction: each of n episodes is scored against the others' frames, so a new sound one
    passes a score's peak with a chance of 1 / (n + 1). The checks' margins take that chance lower.
    """
    sound = [each for each in stored if each.info.success][-_MAX_EPISODES:]
    if len(sound) < MIN_EPISODES:
        return Monitor(spec)
    frames, owners, starts = [], [], []
    for number, episode in enumerate(map(StoredEpisode.load, sound)):
        for step in np.unique(np.linspace(0, episode.info.steps, _BANK_FRAMES // len(sound)).astype(int)):
            frames.append(features_of(observation_at(episode, step), spec))
            owners.append(number)
        if not episode.info.lacks("start_pose"):
            starts.append(placements(spec, episode.info.start_pose, observation_at(episode, 0)))
    monitor = Monitor(spec, {name: np.stack([each[name] for each in frames]) for name in frames[0]})
    peaks: dict[str, float] = {}
    for number, episode in enumerate(map(StoredEpisode.load, sound)):
        for score, peak in _peaks(monitor, episode, np.not_equal(owners, number)).items():
            # A stall that the operator had to end is the very thing to notice.
            if score != "still" or not episode.info.takeover_steps:
                peaks[score] = min(max(peak, peaks.get(score, 0.0)), _LARGEST)
    unaided = [each.info.steps for each in sound if not each.info.takeover_steps]
    if len(unaided) < MIN_EPISODES:  # too few to tell how long the policy may stand still
        peaks.pop("still", None)
    usual_steps = round(statistics.median(unaided or [each.info.steps for each in sound]))
    return replace(monitor, peaks=peaks, starts=starts, usual_steps=usual_steps)


def observation_at(episode: Episode, step: int) -> Observation:
    return {name: array[step] for name, array in episode.observations.items()}


def _peaks(monitor: Monitor, episode: Episode, others: NDArray[np.bool_]) -> dict[str, float]:
    watch = Watch(monitor, usable=others)
    # The last observation is a success, and is not judged.
    scores = [watch.scores(observation_at(episode, step)) for step in range(episode.info.steps)]
    return {name: max(each[name] for each in scores) for name in scores[0]}


def pack_monitor(monitor: Monitor) -> bytes:
    starts = [[{"pose": arm.pose.as_list(), "opening": arm.opening} for arm in start] for start in monitor.starts]
    header = {"peaks": monitor.peaks, "starts": starts, "usual_steps": monitor.usual_steps}
    return container.pack(KIND, header, monitor.bank)[1]


def unpack_monitor(spec: Spec, blob: bytes) -> Monitor:
    """Call it inside `container.reading`."""
    content = container.unpack(blob, KIND)
    header = content.header
    starts = [
        [Placement(Pose.of(arm["pose"][:3], arm["pose"][3:]), arm["opening"]) for arm in start]
        for start in header["starts"]
    ]
    return Monitor(spec, dict(content.arrays), header["peaks"], starts, header["usual_steps"])

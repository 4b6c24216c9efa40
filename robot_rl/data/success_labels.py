"""Which frames of stored episodes show success."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import LABELS, SENSOR, Episode
from robot_rl.core.errors import DataError
from robot_rl.core.spec import CameraSpec
from robot_rl.data.classifier import require_views
from robot_rl.data.episodes import StoredEpisode

UNKNOWN = -1
UNSURE_SECONDS = 0.7
"""Success may have come this long before an episode's end, or before the operator's press."""
_CLOSE_SECONDS = 0.5
_HELD_OUT, _MIN_SUCCESSES = 4, 4  # one in four episodes
_MAX_BYTES = 2 << 30


@dataclass(frozen=True, eq=False)
class Labelled:
    """One episode's `images` (views, N, H, W, 3), and for each frame 1 for success, 0, or `UNKNOWN`."""

    name: str
    images: NDArray[np.uint8]
    labels: NDArray[np.int8]
    close: NDArray[np.bool_]
    """(N,): the frames around a change of label, and those that ended a false success."""
    false_success: bool = False


def label_episodes(
    found: Sequence[StoredEpisode],
    false_successes: Sequence[StoredEpisode],
    views: Mapping[str, CameraSpec],
    backward: bool,
) -> list[Labelled]:
    """The episodes of one folder or run that ran in this direction. Raises `DataError` if one lacks a view."""
    marked = {(stored.info.purpose, stored.info.index) for stored in false_successes}
    # Training keeps a copy of each false success, which must not count a second time.
    others = [each for each in found if not (each.info.by_operator and (each.info.purpose, each.info.index) in marked)]
    for stored in (*false_successes, *others):
        require_views(views, stored.info.spec.cameras, f"For {stored.path}, the classifier")
    size = sum(stored.info.steps + 1 for stored in found) * sum(int(np.prod(view.shape)) for view in views.values())
    if size > _MAX_BYTES:
        raise DataError(f"{found[0].path.parent} holds more than the limit of {_MAX_BYTES >> 30} GiB of frames.")
    # Where nothing publishes `success`, the stored readings are all false.
    has_sensor = any(np.any(stored.load().extras.get(SENSOR, False)) for stored in found)
    labelled = []
    for place, stored in enumerate((*false_successes, *others)):
        episode, is_false = stored.load(), place < len(false_successes)
        if episode.backward != backward:
            continue
        labels = np.zeros(episode.info.steps + 1, np.int8) if is_false else _labels(episode, has_sensor)
        reach = max(1, round(_CLOSE_SECONDS * episode.info.spec.rate_hz))
        close = np.zeros(len(labels), np.bool_)
        for change in np.flatnonzero(np.diff(labels, append=1 if is_false else labels[-1])):
            close[max(0, change + 1 - reach) : change + 1 + reach] = True
        images = np.stack([episode.observations[name] for name in sorted(views)])
        labelled.append(Labelled(f"{stored.info.purpose} {stored.info.index}", images, labels, close, is_false))
    return labelled


def _labels(episode: Episode, has_sensor: bool) -> NDArray[np.int8]:
    info = episode.info
    if LABELS in episode.extras:
        return episode.extras[LABELS]
    if has_sensor and SENSOR in episode.extras and not info.by_operator:
        return episode.extras[SENSOR].astype(np.int8)
    labels = np.full(info.steps + 1, UNKNOWN if info.lacks("success") else 0, np.int8)
    if info.success:
        labels[-1 - round(UNSURE_SECONDS * info.spec.rate_hz) :] = UNKNOWN
        labels[-1] = 1
    return labels


def split(episodes: Sequence[Labelled], seed: int) -> tuple[list[Labelled], list[Labelled]]:
    """Those to train on, and those held out. Frames of one episode are too alike to be on both sides."""
    rng, open_to_both = np.random.default_rng(seed), [each for each in episodes if not each.false_success]
    successes = [each for each in open_to_both if (each.labels == 1).any()]
    if len(successes) < _MIN_SUCCESSES:
        raise DataError(
            f"A classifier needs {_MIN_SUCCESSES} episodes that show success, and there are {len(successes)}. "
            "Give a larger episodes=."
        )
    held_out = []
    for group in (successes, [each for each in open_to_both if each not in successes]):
        held_out += [group[index] for index in sorted(rng.permutation(len(group))[: len(group) // _HELD_OUT])]
    sides = [each for each in episodes if each not in held_out], held_out
    if not all(any((each.labels == 0).any() for each in side) for side in sides):
        raise DataError("Too few of these episodes have frames without success. Check the reward that labelled them.")
    return sides

"""Trains a success classifier, and sets its threshold on episodes that it has not seen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robot_rl.acting.rewards.classifier import OnnxScorer
from robot_rl.core import signals
from robot_rl.core.spec import CameraSpec
from robot_rl.data.classifier import ClassifierFile, ClassifierHeader
from robot_rl.data.success_labels import Labelled, split
from robot_rl.evaluation.classifier import Scored, choose_threshold, measure
from robot_rl.learning.classifier import train_classifier
from robot_rl.processes.terminal import ProgressLine

UPDATES = 3000
_FRAMES = 3  # in a row


@dataclass(frozen=True)
class Fitted:
    file: ClassifierFile
    held_out: list[Scored]
    threshold: float
    """In log-odds."""
    measures: dict[str, Any]

    @property
    def is_reliable(self) -> bool:
        counts = self.measures["held_out"]
        return not counts["false_successes"] and counts["found"] >= 0.9 * counts["successes"]


def fit_classifier(episodes: Sequence[Labelled], views: Mapping[str, CameraSpec], updates: int, seed: int) -> Fitted:
    """Raises `DataError` if too few of the episodes show success."""
    trained_on, held_out = split(episodes, seed)
    done = [0]
    progress = ProgressLine(lambda: f"update {done[0]} of {updates}")

    def on_update(count: int) -> None:
        done[0] = count
        progress.refresh()
        signals.check_quit()

    model = train_classifier(trained_on, views, updates, seed, on_update)
    progress.finish()
    score = OnnxScorer(model)  # what is measured is what will run
    scored = [Scored(episode, score(episode.images)) for episode in held_out]
    threshold = choose_threshold(scored, _FRAMES)
    header = ClassifierHeader(views=dict(views), threshold=1 / (1 + math.exp(-threshold)), frames=_FRAMES)
    return Fitted(ClassifierFile(header, model), scored, threshold, measure(scored, threshold, _FRAMES))

"""Cuts new views from a stored episode: from its uncropped video, or else from its old views."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from robot_rl.core.episode import Episode
from robot_rl.core.errors import DataError
from robot_rl.core.frames import crop_within, cut_view, from_jpeg
from robot_rl.core.spec import STATE, CameraSpec
from robot_rl.data.episodes import StoredEpisode


def recrop(
    stored: StoredEpisode, views: dict[str, CameraSpec], on_coarse: Callable[[str], None] = lambda name: None
) -> Episode:
    """The same episode as these views would have seen it. A view that has not changed keeps its pixels.

    `on_coarse` is called with the name of each view that had to be cut from the old one.
    """
    episode = stored.load_with_videos(required=True)
    spec = episode.info.spec.model_copy(update={"cameras": views})
    observations = {STATE: episode.observations[STATE]}
    for name, view in views.items():
        source, old = spec.source_of(name), episode.info.spec.cameras.get(name)
        if old == view:
            observations[name] = episode.observations[name]
        elif source in episode.videos:
            observations[name] = np.stack([cut_view(from_jpeg(frame), view) for frame in episode.videos[source]])
        elif old and old.source == view.source and (inner := crop_within(view.crop, old.crop)):
            part = view.model_copy(update={"crop": inner})
            observations[name] = np.stack([cut_view(frame, part) for frame in episode.observations[name]])
            on_coarse(name)
        else:
            kept = ", ".join(episode.videos) or "none"
            raise DataError(f"{stored.path} has no uncropped video of the camera '{source}'. It has: {kept}.")
    return replace(episode, info=episode.info.model_copy(update={"spec": spec}), observations=observations)

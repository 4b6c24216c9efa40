"""An episode's revisions: the copies that later verdicts make of it, and the note that they share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from robot_rl.data.episodes import NOTE, EpisodeStore, StoredEpisode


def group_revisions(found: Iterable[StoredEpisode]) -> list[list[StoredEpisode]]:
    """The revisions of each episode, oldest first."""
    groups = defaultdict(list)
    for stored in found:
        info = stored.info
        shared = info.purpose, info.index, info.start_seed, tuple(info.start_pose), info.steps, info.robot_seconds
        groups[shared].append(stored)
    # Training's own copy of a false success has the revision of its original.
    return [sorted(group, key=lambda each: (each.info.revision, not each.info.success)) for group in groups.values()]


def notes_by_id(groups: Sequence[Sequence[StoredEpisode]], marks: Iterable[dict[str, Any]]) -> dict[str, str]:
    """The newest note on any revision of an episode, under the id of each."""
    group_of = {stored.id: group for group in groups for stored in group}
    return {
        stored.id: str(mark.get("text", ""))
        for mark in marks
        if mark["mark"] == NOTE
        for stored in group_of.get(mark["id"], ())
    }


def notes_on(found: Sequence[StoredEpisode]) -> list[str]:
    """The note on each, from the marks of its folder; empty where there is none."""
    notes: dict[str, str] = {}
    for store in map(EpisodeStore, {stored.path.parent for stored in found}):
        marks = store.marks()
        noted = {mark["id"] for mark in marks if mark["mark"] == NOTE} - {stored.id for stored in found}
        earlier = [StoredEpisode.at(path) for path in store.paths() if path.stem.rpartition("-")[2] in noted]
        notes |= notes_by_id(group_revisions([*found, *earlier]), marks)
    return [notes.get(stored.id, "") for stored in found]

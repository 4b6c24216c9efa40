"""Later verdicts on a stored episode.

A file never changes and a mark is never taken back. So a new label, or a discard undone, is the next revision of the
episode: a copy, with a mark that leaves the earlier one out.
"""

from collections.abc import Sequence
from typing import Any, Literal

from robot_rl.acting.rewards.relabel import as_failure, as_success
from robot_rl.core.episode import Episode
from robot_rl.core.errors import DataError
from robot_rl.data.episodes import DISCARD, FALSE_SUCCESS, NOTE, RESTORE, EpisodeStore, StoredEpisode

Verdict = Literal["discard", "restore", "success", "failure", "revert"]
"""`revert` goes back to the ending with which the episode was recorded."""


def earlier_result(
    store: EpisodeStore, stored: StoredEpisode, revisions: Sequence[StoredEpisode], verdict: Verdict
) -> str | None:
    """The id that this very verdict gave, if it is the last that the episode got."""
    ids = {each.id for each in revisions}
    marks = [mark for mark in store.marks() if mark["id"] in ids and mark["mark"] != NOTE]
    if marks and (marks[-1]["id"], marks[-1].get("verdict")) == (stored.id, verdict):
        return str(marks[-1].get("revision", stored.id))
    return None


def apply_verdict(
    store: EpisodeStore, stored: StoredEpisode, revisions: Sequence[StoredEpisode], verdict: Verdict
) -> str:
    """Returns the id of the episode as it then stands. After an error the folder is as it was."""
    info, left_out = stored.info, store.discarded()
    kept = [each.id for each in revisions if each.id not in left_out]
    _require_sense(stored, revisions[0], kept, verdict)
    refutes = verdict == "failure" and info.success
    mark = RESTORE if verdict == "restore" else FALSE_SUCCESS if refutes else DISCARD
    record = {"id": stored.id, "mark": mark, "verdict": verdict}
    # As in `record`, a failed demo is left out: no policy should clone it.
    if verdict == "discard" or (verdict == "failure" and info.purpose == "demo"):
        store.mark_together([record])
        return stored.id
    episode = _revised(revisions[0] if verdict == "revert" else stored, verdict)
    # A crash between an earlier copy and its mark has left both in.
    superseded = set(kept) - {stored.id}
    if episode.info.success or verdict == "revert":  # a false success that is taken back must not teach a classifier
        superseded |= store.false_success_ids() & {each.id for each in revisions}
    records: list[dict[str, Any]] = [{"id": earlier, "mark": DISCARD} for earlier in sorted(superseded)]
    # The copy comes first, because a running job looks at the folder when its marks change.
    copy = store.add(episode.revised(revisions[-1].info.revision + 1))
    try:
        store.mark_together([*records, record | {"revision": copy.id}])
    except OSError:
        copy.delete()
        raise
    return copy.id


def _require_sense(stored: StoredEpisode, first: StoredEpisode, kept: Sequence[str], verdict: Verdict) -> None:
    if bool(kept) if verdict == "restore" else stored.id not in kept:
        raise DataError("This episode has been marked since it was listed. Choose it again.")
    if verdict in ("success", "failure") and stored.info.spec.outside:
        raise DataError("This episode's rewards are not an arm's 1 for success, so it cannot be relabelled.")
    if verdict == stored.info.ending:
        raise DataError(f"This episode is a {verdict} already.")
    if verdict == "revert" and stored.info.ending == first.info.ending:
        raise DataError("This episode ends as it was recorded.")


def _revised(source: StoredEpisode, verdict: Verdict) -> Episode:
    episode = source.load_with_videos(required=False)
    if verdict == "success":
        return as_success(episode)
    return as_failure(episode) if verdict == "failure" else episode

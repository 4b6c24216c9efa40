"""Puts the nodes' statuses into the operator's terms: who has the arm, and what can be asked for now."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from robot_rl.core.state import CONSOLE, SIMULATED_OPERATOR

Status = Mapping[str, Any]
"""A node's newest JSON status; empty while it is silent."""

_WAITS = {
    "needs_stick": ("Test the teleop device", "Push it once, to show that you could take over."),
    "needs_start": ("Ready to start", "The arm will move when you start."),
    "needs_verdict": ("Time is up", "Was that a success or a failure?"),
    "paused": ("Paused", "The arm holds, and robot time stands still."),
    "finished": ("Finished", "The arm holds."),
}
_STARTS = {"needs_start": "start", "needs_confirm": "confirm"}
_REACTION_SECONDS = 1.5  # of a policy's episode, in which a hand may still be on its way to judge the last


class Control(NamedTuple):
    """`kind` is `unknown`, `stopped`, `reset`, `person`, `simulated`, `policy`, `waiting`, `hold` or `ended`."""

    kind: str
    title: str
    detail: str
    invites_input: bool = False
    """Whether `detail` asks for teleop input, which not every page can give."""


FINISHED = Control("ended", "Finished", "The job has ended. Its result is in the terminal.")


def who_has_control(controllers: Sequence[Status], actor: Status, ending: bool = False) -> Control:
    """The controllers know what moves the arms. The actor knows only on whose behalf it commands.

    While the job is `ending`, its nodes fall silent one by one, and only motion is news.
    """
    modes, phase = {controller.get("mode") for controller in controllers}, actor.get("phase")
    if ending and not modes & {"command", "reset"}:
        return FINISHED
    if None in modes:
        return Control("unknown", "No controller", "Nothing is heard from the controller, so a stop may not reach it.")
    if "stopped" in modes:
        return _stopped(next(controller for controller in controllers if controller["mode"] == "stopped"), actor)
    if "waiting" in modes:
        return Control("unknown", "No arm", "The controller has not heard the arm yet.")
    if "released" in modes:
        return Control("unknown", "Another controller", "The arm is handed over, so a stop may not reach it.")
    if "reset" in modes or phase == "resetting":
        return Control("reset", "Resetting", "The arm moves to its start. Any teleop input aborts that.")
    if phase == "acting":
        return _acting(actor)
    if actor.get("jogging"):
        return Control("person", "Jogging", "The arm follows your input, slowly. Nothing is recorded.", True)
    if "command" in modes and not actor:
        return Control("policy", "Another program", "It sends the arm commands, and no actor is running.")
    if phase in _WAITS:
        return Control("hold" if phase == "finished" else "waiting", *_WAITS[phase], phase == "needs_stick")
    if phase == "needs_confirm":
        return Control("waiting", "Confirm to go on", actor["message"])
    return Control("hold", "Holding", actor["message"] if actor else "No actor is running, so teleop moves nothing.")


def _stopped(controller: Status, actor: Status) -> Control:
    cause = "Someone asked for it." if controller["stopped_by_request"] else f"Cause: {controller['reason']}."
    # An unattended actor tries to recover between episodes. Any other waits in a phase of its own.
    may_recover = actor.get("phase") in ("acting", "resetting", "between") and not actor["paused"]
    may_recover = may_recover and not controller.get("needs_person")
    outlook = "The actor may resume by itself." if may_recover else "The arm holds until you continue."
    return Control("stopped", "Stopped", f"{cause} {outlook}")


def _acting(actor: Status) -> Control:
    source = actor["episode"]["operator"]
    if actor.get("practising"):
        return Control("person", "Practice", "There is no time limit, and nothing is kept. Start records demos.", True)
    if actor["awaits_push"]:
        return Control("waiting", "Your turn", "The demonstration begins with your first input.", True)
    if source == SIMULATED_OPERATOR:
        return Control("simulated", "Simulated operator", "It has the arm. Your own input outranks it.", True)
    if source:
        return Control("person", "Operator in control", f"Through {'the console' if source == CONSOLE else source}.")
    if actor["episode"]["demonstrating"]:
        return Control("person", "Demonstrating", "There is no input, so the arm stays where it is.")
    return Control("policy", "Policy in control", "Any teleop input takes over.", True)


def offered(controllers: Sequence[Status], actor: Status) -> dict[str, str]:
    """The request behind each control that makes sense now. Stop is not among them: it is always offered."""
    if not actor or actor["phase"] == "finished":
        return {"start": "release"} if any(each.get("mode") == "stopped" for each in controllers) else {}
    start = _STARTS.get(actor["phase"], "resume" if actor["paused"] else "")
    stops = [each for each in controllers if each.get("mode") == "stopped"]
    # An actor that waits has not met the stop, so it would ask for a confirmation only after the start.
    if stops and actor["phase"] in ("paused", "needs_start") and all(each["stopped_by_request"] for each in stops):
        start = "continue"
    others = [*actor["verdicts"], *(["pause"] if actor.get("jogging") or actor["paused"] is False else [])]
    if actor.get("jogging") is False and actor["phase"] in ("paused", "needs_start", "needs_confirm"):
        others.append("jog")
    if actor.get("practising"):
        start = start or "start"
    elif actor.get("records_demos") and actor["phase"] in ("needs_start", "acting"):
        others.append("practise")
    return {name: name for name in others} | ({"start": start} if start else {})


def verdict_targets(actor: Status, period: float) -> dict[str, dict[str, Any]]:
    """For each verdict that makes sense now, the `index` of its episode, and whether that is the `last` one."""
    if not actor or actor["phase"] == "finished":
        return {}
    episode, last = actor["episode"], actor.get("last")
    for_last = {name: {"index": last["index"], "last": True} for name in last["verdicts"]} if last else {}
    if "success" not in actor["verdicts"]:
        return for_last
    for_this = {name: {"index": episode["index"], "last": False} for name in actor["verdicts"]}
    just_begun = actor["phase"] == "acting" and episode["steps"] * period < _REACTION_SECONDS
    return for_this | for_last if just_begun and not episode["demonstrating"] else for_this

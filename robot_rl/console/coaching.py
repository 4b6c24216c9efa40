"""The coach's advice, in the operator's words."""

from collections.abc import Mapping
from typing import Any

ENOUGH_ALONE = 20
"""Successes in a row, after which the policy's rate is above 85% with 95% confidence."""
_ADVICE = {
    "stuck": "The policy is stuck. Take over, and guide it past this spot.",
    "unsure": "The policy wavers. Take over, and show it the way.",
    "let_go": "The policy would now do as you do. Let go.",
}


def coach(actor: Mapping[str, Any], streak: int, learns: bool) -> dict[str, Any]:
    """`text`, and whether it is `urgent`. Only a policy that `learns` is helped, since a trial is to run alone."""
    if not (learns and actor):
        return {"text": "", "urgent": False}
    if actor["phase"] == "acting" and (advice := actor["episode"].get("advice")):
        return {"text": _ADVICE[advice], "urgent": True}
    if streak >= ENOUGH_ALONE:
        text = f"It has succeeded alone {streak} times in a row, so it needs no more help. Stay within reach of a stop."
    else:
        text = (
            "Let it try. Take over only when it is stuck or heads the wrong way, and let go once it is back on track."
        )
    return {"text": text, "urgent": False}

"""What the operator is told during training, and about their demos."""

import numpy as np
from helpers import SPEC

from robot_rl.acting.coach import Coach
from robot_rl.console.coaching import coach
from robot_rl.data.demo_review import DemoFacts, review_demos

AHEAD = np.array([0.5, 0, 0, 0, 0, 0], np.float32)


def advice(steps, place, proposed, operators=lambda step: None):
    watching, state = Coach(SPEC), np.zeros(SPEC.state_size, np.float32)
    for step in range(steps):
        state[0] = place(step)
        given = watching.advise({"state": state.copy()}, proposed(step), operators(step))
    return given


def test_the_coach_tells_progress_from_a_standstill_and_from_wavering():
    assert advice(20, lambda step: 0.002 * step, lambda step: AHEAD) == ""
    assert advice(10, lambda step: 0, lambda step: AHEAD) == ""
    assert advice(20, lambda step: 0, lambda step: AHEAD) == "stuck"
    assert advice(20, lambda step: 0.006 * (step % 2), lambda step: AHEAD * (-1) ** step) == "unsure"


def test_the_operator_is_told_to_let_go_once_the_policy_agrees():
    assert advice(10, lambda step: 0, lambda step: -AHEAD, lambda step: AHEAD) == ""
    assert advice(10, lambda step: 0, lambda step: AHEAD, lambda step: AHEAD) == "let_go"


def test_only_training_is_coached_and_a_streak_frees_the_operator():
    stuck, going = ({"phase": "acting", "episode": {"advice": word}} for word in ("stuck", ""))
    assert coach(stuck, 0, learns=True)["urgent"]
    assert not coach(stuck, 0, learns=False)["text"]
    assert "needs no more help" in coach(going, 20, learns=True)["text"]
    assert "needs no more help" not in coach(going, 19, learns=True)["text"]


def demos(places, slow=None):
    return [
        DemoFacts(index, 15.0 if index == slow else 4.0 + index / 10, 0.1, 10.0, np.array([*place, 0.0]))
        for index, place in enumerate(places)
    ]


def test_a_review_names_the_odd_demo_and_the_place_that_none_covers():
    grid = [(0.5 + x, y) for x in (-0.03, 0, 0.03) for y in (-0.03, 0, 0.03)] * 3
    assert review_demos(demos(grid)) == []
    odd, missing = review_demos(demos([place for place in grid if place != (0.53, 0.03)], slow=3))
    assert odd.startswith("Demo 3 took 15 s")
    assert "furthest from the arm's base and on the arm's left, near x 520, y 20 mm" in missing
    assert "in one place" in review_demos(demos([(0.5, 0)] * 6))[0]
    assert review_demos(demos([(0.5, 0)] * 4)) == []

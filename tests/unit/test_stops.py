"""Who may end a stop, and what the arm itself does in one."""

import numpy as np
import pytest
from helpers import ManualClock
from stop_sequences import ACTOR, NOBODY, PERSON, count_violations, documented_rules
from test_controller import Cell, at

from robot_rl.control.interruptions import InterruptionWatch
from robot_rl.control.stop_latch import StopLatch
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import norm


def test_no_order_of_events_moves_the_arm_while_a_stop_stands(tmp_path):
    counts = count_violations(200, tmp_path)  # benchmarks/ has 10,000
    assert (counts["moved_in_stop"], counts["stuck"]) == (0, 0), counts
    assert counts["stops_for_a_person"] > 400
    assert {who for row in documented_rules().values() for who in row.values()} == {PERSON, ACTOR, NOBODY}


@pytest.mark.parametrize(
    ("event", "who", "violation"), [("fault", PERSON, "moved_in_stop"), ("request", ACTOR, "stuck")]
)
def test_the_sequences_notice_a_table_that_is_not_true(tmp_path, event, who, violation):
    rules = {event: dict.fromkeys(documented_rules()[event], who)}
    assert count_violations(12, tmp_path, rules=rules)[violation]


@pytest.mark.parametrize("seed", [1829, 2279, 2516, 3713, 3809])
def test_a_confirmation_ends_no_fault_that_comes_after_a_resume(tmp_path, seed):
    counts = count_violations(1, tmp_path, seed)
    assert (counts["moved_in_stop"], counts["stuck"]) == (0, 0)


def test_a_persons_stop_on_top_of_the_actors_is_not_the_actors_to_end():
    controller = Cell().controller
    controller.stop("nothing arrives on teleop/joy")
    seen = controller.stop_id
    controller.stop("controller/stop was called", "request")
    for confirmed in ("", seen):
        with pytest.raises(RobotError, match="teleop/joy; then controller/stop was called"):
            controller.recover(confirmed)
    controller.recover(controller.stop_id)
    assert controller.mode == "hold"


@pytest.mark.parametrize("content", [None, b"", b'{"cause": "requ', b"\xff"])
def test_a_restart_that_cannot_read_its_predecessors_state_waits_for_a_person(tmp_path, content):
    if content is not None:
        (tmp_path / "state").write_bytes(content)
    latch = StopLatch(tmp_path / "state")
    latch.restart(real_arm=False)
    assert latch.stop.needs_person


def test_a_stop_that_cannot_be_saved_still_stands(tmp_path):
    latch = StopLatch(tmp_path / "gone" / "state")
    latch.engage("asked for", "request")
    assert latch.stop.needs_person


@pytest.mark.parametrize("shown", [0.0, 12.0], ids=["hidden by a tare", "shown"])
def test_an_arm_that_creeps_in_a_stop_drags_no_hold_and_is_a_fault(shown):
    cell = Cell()
    cell.controller.stop("a fault")
    for step in range(150):
        cell.pose = at(y=0.0006 * step)
        assert cell.tick(force=(0, shown, 0)).position == pytest.approx(at().position)
    assert "moved during the stop" in cell.controller.stop_reason
    with pytest.raises(RobotError):
        cell.controller.recover()


def test_a_tool_that_is_pushed_away_in_a_stop_stays_where_it_is_let_go():
    cell = Cell()
    cell.controller.stop("test")
    for step in range(45):
        cell.pose = at(y=0.002 * step)
        cell.tick(force=(0, 12, 0))
    for _ in range(10):
        cell.tick()
    assert norm(cell.target.position - cell.pose.position) < 1e-9


def test_braking_into_a_stop_is_no_fault_of_its_own():
    cell = Cell()
    cell.controller.stop("a fault")
    for metres in [*np.linspace(0, 0.02, 10), *np.linspace(0.02, 0, 20), *np.zeros(100)]:
        cell.pose = at(y=metres)
        cell.tick()
    assert not cell.controller.needs_person


@pytest.mark.parametrize("attended", [True, False])
def test_only_an_attended_arm_minds_a_stall(attended):
    clock = ManualClock()
    watch = InterruptionWatch(clock, attended, lambda: False)
    reasons = []
    for seconds in (60, 1, 8, 1):  # the first is the time for loading
        clock.now += seconds
        reasons.append(watch.take())
    assert reasons == ["", "", "the actor stood still for 8 s" if attended else "", ""]

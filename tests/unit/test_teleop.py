import math

import pytest
from helpers import ManualClock

from robot_rl.control.teleop import TeleopMux
from robot_rl.core.state import SIMULATED_OPERATOR

PUSH, REST = [0.5, 0, 0, 0, 0, 0], [0.0] * 6


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def mux(clock):
    return TeleopMux(0.2, clock)


def test_input_of_an_unplugged_device_turns_to_zero(mux, clock):
    mux.report("mouse", PUSH, clock.now)
    assert mux.stick().axes.tolist() == PUSH
    clock.now += 0.21
    assert not mux.stick().active
    assert not mux.alive


def test_the_source_pushed_last_wins_and_zeros_do_not_override(mux, clock):
    mux.report("mouse", PUSH, clock.now)
    clock.now += 0.01
    mux.report("pad", PUSH, clock.now)
    clock.now += 0.01
    mux.report("mouse", PUSH, clock.now)
    assert mux.stick().source == "pad"
    mux.report("pad", REST, clock.now)
    assert mux.stick().source == "mouse"


def test_a_person_silences_the_simulated_operator_for_a_while(mux, clock):
    mux.report("mouse", PUSH, clock.now)
    clock.now += 0.1
    mux.report(SIMULATED_OPERATOR, PUSH, clock.now)
    assert mux.stick().source == "mouse"
    mux.report("mouse", REST, clock.now)
    assert not mux.stick().active
    clock.now += 3
    mux.report(SIMULATED_OPERATOR, PUSH, clock.now)
    assert mux.stick().source == SIMULATED_OPERATOR


@pytest.mark.parametrize("axes", [[1, 1], [math.nan, 1, 0, 0, 0, 0], []])
def test_a_malformed_report_is_a_stick_at_rest(mux, clock, axes):
    mux.report("mouse", PUSH, clock.now)
    mux.report("mouse", axes, clock.now)
    assert not mux.stick().active


def test_a_held_stick_keeps_the_time_at_which_it_moved(mux):
    mux.report("mouse", PUSH, stamp=1.0)
    mux.report("mouse", PUSH, stamp=2.0)
    assert mux.stick().moved_at == 1.0

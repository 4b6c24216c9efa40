"""Which weights drive, and which a run hands over."""

from itertools import chain, cycle

from helpers import SPEC, TINY, numbered_episode

from robot_rl.data.weights import Weights
from robot_rl.jobs.selection import PolicySelection
from robot_rl.settings.loading import load_config

INFO = numbered_episode().info


def train(works, episodes, *overrides, force=lambda version: 0):
    """The learner's weights have a new version before each episode. `works(version)` says whether they succeed."""
    selection, infos = PolicySelection(load_config([*TINY, *overrides])), []
    for index in range(episodes):
        weights, _ = selection.choose(infos, index, Weights(SPEC, {}, index, {}))
        version = weights.version
        outcome = {"ending": "success" if works(version) else "timeout", "peak_force": force(version)}
        infos.append(INFO.model_copy(update={"index": index, "policy_version": version, **outcome}))
        selection.note(infos, weights)
        if selection.is_reliable(infos):
            break
    handed_over = selection.handed_over(infos, Weights(SPEC, {}, episodes, {}))
    return handed_over.version, infos, selection.summary(infos, handed_over, learner_behind=False)["policy"]


def test_the_clone_is_handed_over_if_learning_made_it_worse_and_the_run_says_so():
    version, _, summary = train(lambda version: version == 0, 80, "stop.robot_minutes=5")
    assert version == 0
    assert "Learning has not helped" in summary["warning"]
    assert "Nobody took over" in summary["warning"]


def test_a_rare_success_does_not_hide_that_learning_has_not_helped():
    summary = train(lambda version: version == 71, 80, "stop.robot_minutes=5")[2]
    assert "0 of 2 tests, and the latest in 1 of 20" in summary["warning"]


def test_the_newest_weights_are_handed_over_if_learning_helped():
    version, _, summary = train(lambda version: version > 10, 80, "stop.robot_minutes=5")
    assert (version, "warning" in summary) == (80, False)


def test_a_clone_that_works_is_handed_over_until_a_later_policy_has_been_tried():
    assert train(lambda version: True, 6, "stop.robot_minutes=5")[0] == 0


def test_a_clone_with_few_tests_is_still_preferred_to_policies_that_did_worse():
    outcomes = iter([True, True, False, False])  # the first episode explores, and is no test
    version, infos, _ = train(lambda version: version == 0 and next(outcomes), 14, "stop.robot_minutes=5")
    assert (version, sum(info.policy_version == 0 for info in infos)) == (0, 4)


def test_a_collapse_is_not_handed_over():
    assert 40 <= train(lambda version: 10 < version < 50, 80, "stop.robot_minutes=5")[0] < 50


def test_a_policy_that_hits_too_hard_is_not_preferred():
    limits = ("stop.robot_minutes=5", "task.force_limit=25")
    assert train(lambda version: True, 80, *limits, force=lambda version: 40 * (version >= 50))[0] < 50


def test_the_policy_called_reliable_drove_the_whole_streak():
    version, infos, _ = train(lambda version: version > 10, 200, "stop.streak=30")
    assert len(infos) < 200
    assert {info.policy_version for info in infos[-30:]} == {version}


def test_a_lucky_stretch_is_not_preferred_to_a_clone_that_learning_never_beat():
    clones = cycle([True, True, True, False, True, False])

    def works(version):
        return next(clones) if version == 0 else version % 4 == 1 or 30 < version < 42

    assert train(works, 100, "stop.robot_minutes=5")[0] == 0


def test_a_clone_that_was_lucky_in_its_first_tests_is_tried_again_before_it_is_preferred():
    clones = chain([True] * 4, cycle([False, False, True]))
    version, infos, summary = train(lambda each: each % 4 == 1 if each else next(clones), 100, "stop.robot_minutes=5")
    assert version > 0
    assert 6 < sum(info.policy_version == 0 for info in infos) <= 21
    assert summary["successes"] >= 10


WITH_BASE = ("agent=residual", "agent.base.policy=lab:policy", "stop.robot_minutes=5")


def test_a_base_drives_alone_at_first_and_stays_until_a_correction_is_proven_better():
    outcomes = iter([True, False] * 100)
    version, infos, summary = train(lambda each: next(outcomes) if each == 0 else each % 8 != 1, 24, *WITH_BASE)
    assert [info.policy_version for info in infos[:11]] == [0] * 10 + [10]
    assert version == 0  # 6 of 7 may be luck
    assert "5 of 10 tests, and the latest corrections in 6 of 7" in summary["warning"]
    assert "taken over" not in summary["warning"]
    helped = [info.model_copy(update={"takeover_steps": 3}) for info in infos]
    selection = PolicySelection(load_config([*TINY, *WITH_BASE]))
    assert "taken over" in selection.summary(helped, Weights(SPEC, {}, 0, {}), False)["policy"]["warning"]
    assert train(lambda version: next(outcomes) if version == 0 else version % 8 > 3, 80, *WITH_BASE)[0] == 0
    assert train(lambda version: next(outcomes) if version == 0 else True, 30, *WITH_BASE)[0] > 0


def test_a_run_that_ends_while_its_base_drives_says_that_no_correction_was_tested():
    assert "6 of 6 tests, and no correction has been tested yet." in train(lambda _: True, 6, *WITH_BASE)[2]["warning"]


def test_a_base_that_passed_all_its_tests_yields_only_to_a_long_flawless_record():
    assert train(lambda version: True, 34, *WITH_BASE)[0] == 0
    assert train(lambda version: True, 44, *WITH_BASE)[0] > 0

"""The simulated operator does the long tasks through real ROS nodes."""

from helpers import PATIENT

from robot_rl.data.episodes import EpisodeStore


def test_the_simulated_operator_hands_over_between_two_arms(start, tmp_path):
    command = start("record", "task=handover", "camera=none", *PATIENT, "episodes=1", "out=demos")
    assert command.finish()["episodes"] == 1
    episode = EpisodeStore(tmp_path / "demos").episodes()[0].load()
    (_, giver), (_, taker) = episode.info.spec.layout
    state = episode.observations["state"]
    assert state[0, giver.opening] < state[-1, giver.opening]
    assert state[0, taker.opening] > state[-1, taker.opening]


def test_a_task_that_runs_both_ways_is_done_and_undone(start, tmp_path):
    command = start("record", "task=relocate", "camera=none", *PATIENT, "episodes=2", "out=demos")
    assert command.finish()["episodes"] == 2
    ways = [stored.load().observations["state"][0, -1] for stored in EpisodeStore(tmp_path / "demos").episodes()]
    assert sorted(ways) == [0, 1]


def test_the_operator_sees_what_the_scene_remembers_and_each_episode_begins_afresh(start, tmp_path):
    command = start(
        "record", "task=buttons", *PATIENT, "camera.names=[]", "teleop.timeout=1", "episodes=2", "out=demos"
    )
    assert command.finish()["episodes"] == 2
    assert all(stored.info.steps > 20 for stored in EpisodeStore(tmp_path / "demos").episodes())

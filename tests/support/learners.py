"""Small learners on made-up episodes."""

from helpers import SPEC, TINY, numbered_episode

from robot_rl.data.episodes import pack_episode
from robot_rl.data.link.transfer import note
from robot_rl.learning.learner import Learner
from robot_rl.settings.loading import load_config


def make_learner(folder, *episodes, overrides=()):
    learner = Learner(SPEC, load_config([*TINY, *overrides]).agent, 0, folder)
    for episode in episodes:
        learner.receive(pack_episode(episode)[1])
    learner.receive(note(demos=0)[1]())
    return learner


def demo():
    return numbered_episode(100, ending="success", purpose="demo")


def learn(learner, updates):
    for _ in range(updates):
        learner.update()


def observation(episode, step):
    return {name: array[step] for name, array in episode.observations.items()}

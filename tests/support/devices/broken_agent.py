"""An agent with a bug."""

from robot_rl.learning.agents.sac import Agent


class BrokenAgent(Agent):
    def losses(self, batch, step):
        raise ZeroDivisionError

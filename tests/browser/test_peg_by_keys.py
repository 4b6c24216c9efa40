"""The main job of the console: a demo of the peg, by keys alone."""

import numpy as np
from browsing import BESIDE_CHROMIUM, console_url, hold, new_page, shows
from geometry_msgs.msg import PoseArray
from playwright.sync_api import expect
from probe import probing

from robot_rl.data.episodes import EpisodeStore
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.listeners import Latest
from robot_rl.twin.skills import above

AXES = {"x": 0, "y": 1, "z": 2, "yaw": 5}
NEAR = {"x": 0.001, "y": 0.001, "z": 0.004, "yaw": 0.04}  # m and rad
LOOK_SECONDS, COAST_SECONDS = 0.04, 0.16


class Newcomer:
    """It has one key down at a time, and sees what the twin knows."""

    def __init__(self, page, probe):
        self._page, self._probe, self._truth = page, probe, Latest(probe, PoseArray, "twin/state")
        probe.expect(lambda: self._truth.message)
        labels = [button.inner_text().split() for button in page.locator("#pad button:visible").all()]
        self._keys = {motion.replace("\N{MINUS SIGN}", "-"): key.lower() for key, motion in labels}

    def _way(self, axis):
        tool, hole = map(messages.to_pose, self._truth.message.poses)
        return tool.offset_to(above(hole, -0.04))[AXES[axis]]

    def insert(self):
        """Line up, then down. A peg that lands on the rim is lined up again."""
        while self._acts():
            for axis in ("yaw", "y", "x"):
                while self._acts() and abs(self._way(axis)) > NEAR[axis]:
                    self._press(axis)
            self._press("z")

    def _press(self, axis):
        """Until the tool would coast the rest of the way, or has stopped."""
        ways = [self._way(axis)]
        key, sign = self._keys[("+" if ways[0] > 0 else "-") + axis], np.sign(ways[0])
        self._page.keyboard.down(key)
        while self._acts() and (len(ways) < 15 or abs(ways[-15] - ways[-1]) > NEAR[axis] / 4):
            self._probe.spin_for(LOOK_SECONDS)
            ways.append(self._way(axis))
            if sign * (ways[-1] - (ways[-2] - ways[-1]) * COAST_SECONDS / LOOK_SECONDS) < NEAR[axis] / 2:
                break
        self._page.keyboard.up(key)
        self._probe.spin_for(COAST_SECONDS)

    def _acts(self):
        return self._probe.actor.content["phase"] == "acting"


def test_a_newcomer_jogs_practises_and_then_inserts_the_peg_within_a_normal_episode(browser, start, tmp_path):
    options = ["teleop=console", "robot.attended=true", "console.port=0", *BESIDE_CHROMIUM]
    record, demos = (
        start("record", "episodes=1", "out=demos", *options),
        EpisodeStore(tmp_path / "demos"),
    )
    with probing(record.namespace) as probe, new_page(browser) as page:
        page.goto(console_url(record))
        shows(page, "Test the teleop device")
        hold(page, "r", lambda: page.text_content("#control-title") == "Ready to start")
        page.keyboard.up("r")
        expect(page.locator("#pictures .picture:not(.silent)")).to_have_count(5)  # two views, in three whole frames
        assert {"W", "S", "A", "D", "R", "F"} == set(page.locator(".arrows kbd").all_text_contents())

        page.keyboard.press("Space")
        shows(page, "Stopped")
        page.keyboard.press("m")
        shows(page, "Jogging")
        height = probe.position[2]
        hold(page, "r", lambda: probe.spin_until(lambda: probe.position[2] > height + 0.005, 0.1))
        page.keyboard.up("r")
        page.click("#practise")
        shows(page, "Practice")
        page.keyboard.press("Enter")
        shows(page, "Your turn")

        page.fill("#speed", "100")
        page.locator("#speed").blur()
        newcomer = Newcomer(page, probe)
        for _ in range(5):  # as a person would, it tries again after a time-out
            probe.expect(lambda: probe.actor.content["awaits_push"] or demos.paths())
            if not demos.paths():
                newcomer.insert()
    assert record.finish()["episodes"] == 1
    assert demos.episodes()[0].info.steps <= 100

"""The devices of a cell whose arm and camera are plug-ins."""

from fake_hid import Mouse
from helpers import POINT_ARM, unique_namespace

from robot_rl.settings.loading import load_config

CAMERAS = """
names: [left, right]
size: 16
crops:
  left: {source: eye, box: [0, 0, 0.4, 1]}
  right: {source: eye, box: [0.6, 0, 1, 1]}
sources:
  eye: {kind: plugin, driver: "plugins:StripeCamera", options: {gate: "%s"}}
"""


class Bench:
    """A SpaceMouse, a camera that runs while `gate` exists, and the overrides of a cell that has both."""

    def __init__(self, folder):
        self.namespace, self.mouse, self.gate = unique_namespace(), Mouse(folder / "hid"), folder / "gate"
        self.gate.touch()
        (folder / "cameras.yaml").write_text(CAMERAS % self.gate)
        self.cell = [*POINT_ARM, f"camera={folder}/cameras.yaml", f"namespace={self.namespace}"]
        self.task = load_config(self.cell).task

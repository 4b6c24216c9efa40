"""How encoders trained in the twin's usual light do in other light and among clutter."""

from typing import Any

from commands import RUNS, robot_rl

MINUTES, TRIALS = 2, 30
PHOTOMETRIC, SMALL = "agent.photometric=1", "agent.network.backbone=null"
ENCODERS = {
    "small": [SMALL],
    "small_photometric": [PHOTOMETRIC, SMALL],
    "resnet18": [PHOTOMETRIC, "agent.network.backbone=resnet18"],
    "dinov2_small": [PHOTOMETRIC, "agent.network.backbone=dinov2_small", "agent.cached_views=2"],
}
LOOKS = {"usual": [], "light": ["robot.light=1"], "light_and_clutter": ["robot.light=1", "robot.clutter=1"]}


def compare(name: str, seed: int) -> dict[str, Any]:
    """Training resumes where it was cut off."""
    folder = RUNS / f"encoder_{name}-{seed}"
    budget = ["transport=local", f"stop.robot_minutes={MINUTES}", "eval_episodes=0", "agent.threads=1"]
    result = robot_rl("train", *ENCODERS[name], *budget, f"seed={seed}", f"run_dir={folder}")
    for looks, overrides in LOOKS.items():
        score = robot_rl("eval", f"policy={folder}", f"episodes={TRIALS}", *overrides)
        result[looks] = {key: score[key] for key in ("successes", "episodes")}
    return result

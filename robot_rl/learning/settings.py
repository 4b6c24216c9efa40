"""The agent's settings. Importing them does not load torch."""

import math
from typing import Literal

from pydantic import Field, model_validator

from robot_rl.core.settings import Settings
from robot_rl.data.replay.options import Options


class NetworkSettings(Settings):
    """Sizes, which a resumed run cannot change."""

    backbone: str | None = None
    channels: int = Field(8, ge=4, le=128)
    features: int = Field(64, ge=8, le=256)
    hidden: int = Field(128, ge=8, le=1024)
    predict_goal: bool = False
    goal_only: bool = False
    critics: int = Field(2, ge=2, le=20)
    bins: int = Field(0, ge=0, le=1000)
    privileged: bool = False
    residual: float = Field(0.0, ge=0, le=2)
    denoising_steps: int = Field(0, ge=0, le=100)
    chunk: int = Field(1, ge=1, le=16)


class OfflineSettings(Settings):
    """IQL's, Cal-QL's and H2O's. Their constants apply to values multiplied by `value_scale`."""

    expectile: float = Field(0.7, ge=0.5, lt=1)
    sharpness: float = Field(0.3, ge=0, le=100)
    conservatism: float = Field(1.0, ge=0, le=100)
    value_scale: float = Field(100.0, gt=0, le=1e6)


class BaseSettings(Settings):
    """The frozen policy that a residual corrects."""

    policy: str | None = Field(None, min_length=1)
    chunk: int = Field(1000, ge=1, le=1000)
    timeout: float = Field(10.0, gt=0, le=3600)


class Rl100Settings(Settings):
    """The lengths of the pipeline's stages."""

    rounds: int = Field(2, ge=0, le=100)
    round_episodes: int = Field(40, ge=1, le=10_000)
    value_updates: int = Field(2000, ge=1, le=1_000_000)
    proposals: int = Field(5, ge=1, le=1000)
    policy_updates: int = Field(50, ge=1, le=100_000)
    policy_rate: float = Field(3e-5, gt=0, le=0.01)
    margin: float = Field(0.0, ge=0, le=1)
    online_rounds: int = Field(3, ge=0, le=1000)
    online_episodes: int = Field(20, ge=1, le=10_000)
    distil_updates: int = Field(3000, ge=1, le=1_000_000)


class AgentSettings(Settings):
    """SAC, and what turns it into RLPD. docs/configuration.md explains each key."""

    method: Literal["sac", "iql", "cal_ql", "h2o", "rl100"] = "sac"
    network: NetworkSettings = NetworkSettings()
    offline: OfflineSettings = OfflineSettings()
    base: BaseSettings = BaseSettings()
    rl100: Rl100Settings = Rl100Settings()
    discount: float = Field(0.97, gt=0, lt=1)
    n_step: int = Field(1, ge=1, le=20)
    batch_size: int = Field(64, ge=2, le=4096)
    demo_share: float = Field(0.5, ge=0, le=1)
    clone_weight: float = Field(0.0, ge=0, le=100)
    pretrain_updates: int = Field(0, ge=0, le=1_000_000)
    pooled: bool = False
    return_temperature: float = Field(0.0, ge=0, le=100)
    old_share: float = Field(0.5, ge=0, lt=1)
    warmup_steps: int = Field(0, ge=0, le=1_000_000)
    critic_warmup: int = Field(0, ge=0, le=1_000_000)
    critic_pretrain_updates: int = Field(0, ge=0, le=1_000_000)
    curriculum: bool = False
    reinforce: bool = True
    takeovers_are_demos: bool = True
    takeover_penalty: float = Field(0.0, ge=0, le=1)
    gripper_penalty: float = Field(0.02, ge=0, le=1)
    value_range: tuple[float, float] | None = (0.0, 1.0)
    updates_per_step: float = Field(2.0, ge=0, le=100)
    max_updates_per_step: float = Field(0.0, ge=0, le=100)
    actor_every: int = Field(1, ge=1, le=100)
    learning_rate: float = Field(1e-3, gt=0, le=0.1)
    target_rate: float = Field(0.01, gt=0, le=1)
    temperature: float = Field(0.01, gt=0, le=10)
    entropy_per_axis: float = Field(-0.5, ge=-5, le=0.69)
    explore_share: float = Field(1.0, ge=0, le=1)
    nudge: float = Field(0.3, ge=0, le=1)
    shift: int = Field(2, ge=0, le=16)
    photometric: float = Field(0.0, ge=0, le=1)
    cached_views: int = Field(3, ge=1, le=16)
    replay_capacity: int = Field(100_000, ge=100, le=10_000_000)
    replay_bytes: int = Field(10**10, ge=10**5, le=10**13)
    checkpoint_updates: int = Field(1000, ge=1)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int | None = Field(None, ge=1, le=256)
    precision: Literal["fp32", "bf16"] = "fp32"
    compile: bool = False
    tuned: bool = True
    plugin: str | None = None

    @property
    def value_bounds(self) -> tuple[float, float] | None:
        """`value_range`, with room below for the penalties of ten takeovers."""
        return self.value_range and (self.value_range[0] - 10 * self.takeover_penalty, self.value_range[1])

    @property
    def replay_options(self) -> Options:
        network = self.network
        drawing = (self.pooled, self.return_temperature, self.old_share)
        return Options(network.chunk, bool(network.residual), network.privileged, *drawing)

    def explores(self, episode_index: int) -> bool:
        """Noise shakes a tool loose where the deployed policy would stick, so some episodes go without."""
        return math.ceil((episode_index + 1) * self.explore_share) > math.ceil(episode_index * self.explore_share)

    @model_validator(mode="after")
    def _check(self) -> "AgentSettings":
        if self.value_range and self.value_range[0] >= self.value_range[1]:
            raise ValueError("value_range is the lowest return, then the highest")
        if self.network.bins and not (self.value_range and self.network.bins >= 10):
            raise ValueError("network.bins must be 10 or more, and needs a value_range")
        if not (self.reinforce or (self.clone_weight and self.demo_share)):
            raise ValueError("with reinforce=false it only clones, which needs a clone_weight and a demo_share")
        if 0 < self.return_temperature < 0.01:
            raise ValueError("return_temperature must be 0, for equal weights, or at least 0.01")
        self._check_method()
        return self

    def _check_method(self) -> None:
        network, diffuses = self.network, self.method == "rl100"
        if diffuses and not (network.denoising_steps and self.pooled and self.clone_weight and self.pretrain_updates):
            raise ValueError("rl100 needs network.denoising_steps, pooled, clone_weight and pretrain_updates")
        if not diffuses and (network.denoising_steps or network.chunk > 1):
            raise ValueError("network.denoising_steps and network.chunk are for agent=rl100")
        if not diffuses and self.pooled and self.clone_weight:
            raise ValueError("with pooled=true there is no demo buffer to clone, so clone_weight must be 0")
        if self.method != "sac" and (network.residual or network.privileged or self.plugin):
            raise ValueError(f"method={self.method} takes no network.residual, network.privileged or plugin")
        if self.base.policy and not network.residual:
            raise ValueError("a base policy needs a network.residual, as agent=residual has")

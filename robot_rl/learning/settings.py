"""The agent's settings. Importing them does not load torch."""

import math
import os
from typing import Literal

from pydantic import Field, PositiveInt, model_validator

from robot_rl.control.joint_units import JointUnit
from robot_rl.control.workspace import Box
from robot_rl.core.plugins import is_server
from robot_rl.core.settings import Settings
from robot_rl.core.spec import GymSpec, Spec
from robot_rl.core.units import Seconds
from robot_rl.data.replay.options import Options


class NetworkSettings(Settings):
    """Sizes, which a resumed run cannot change."""

    backbone: str | None = None
    """A frozen encoder, in place of the small one."""
    channels: int = Field(8, ge=4, le=128)
    """Of the small encoder's first layer."""
    features: int = Field(64, ge=8, le=256)
    """For each view."""
    hidden: int = Field(128, ge=8, le=1024)
    """Layer width."""
    predict_goal: bool = False
    """The encoder also learns to predict the offset to the goal."""
    goal_only: bool = False
    """The policy sees nothing of the images but that prediction."""
    hindsight: bool = False
    """The default's networks: the encoder predicts hindsight labels, and the action is a clone's plus a correction."""
    critics: int = Field(2, ge=2, le=20)
    """Ensemble size."""
    bins: int = Field(0, ge=0, le=1000)
    """10 or more makes the critics HL-Gauss histograms over `value_range`."""
    privileged: bool = False
    """The critics also see the twin's ground truth: the first three watched bodies, the gains and the delay."""
    residual: float = Field(0.0, ge=0, le=2)
    """The largest correction to a base policy on each axis, as a share of a full action."""
    steering: tuple[PositiveInt, PositiveInt] | None = None
    """The sizes of a steered base's features and noise. `train` takes them from the base."""
    denoising_steps: int = Field(0, ge=0, le=100)
    """DDIM's steps, for RL-100."""
    chunk: int = Field(1, ge=1, le=16)
    """Actions in a chunk, for RL-100."""

    @property
    def anchored(self) -> bool:
        """Whether `hindsight` takes effect. A diffusion policy has networks of its own."""
        return self.hindsight and not self.denoising_steps

    def own_spec(self, spec: Spec) -> Spec:
        """What the networks see and do in a cell of `spec`."""
        if not self.steering:
            return spec
        steering = GymSpec(id="steering", state_size=self.steering[0], action_size=self.steering[1])
        return Spec(rate_hz=spec.rate_hz, arms={}, cameras={}, outside=steering)


class OfflineSettings(Settings):
    """IQL's, Cal-QL's and H2O's. Their constants apply to values multiplied by `value_scale`."""

    expectile: float = Field(0.7, ge=0.5, lt=1)
    """Of IQL's value."""
    sharpness: float = Field(0.3, ge=0, le=100)
    """IQL's factor on advantages; 0 is plain cloning."""
    conservatism: float = Field(1.0, ge=0, le=100)
    """The weight of Cal-QL's and H2O's penalty."""
    value_scale: float = Field(100.0, gt=0, le=1e6)
    """`sharpness` and `conservatism` act on values multiplied by this, since ours lie between 0 and 1."""


class BaseSettings(Settings):
    """The frozen policy that a run improves."""

    policy: str | None = Field(None, min_length=1)
    """What `base=` sets."""
    chunk: int = Field(1000, ge=1, le=1000)
    """The most actions to play of one answer."""
    timeout: Seconds = Field(10.0, gt=0, le=3600)
    """For an answer."""
    inputs: dict[str, str] = {}
    """The base's name for each of our cameras, and for `state`, `joints`, `pose` and `gripper`."""
    actions: Literal["own", "joints", "pose"] | None = None
    """What it answers with. Unless it is given, a checkpoint shows it, and any other base has our `own`."""
    joint_unit: JointUnit | None = None
    """Of its joints. Unless it is given, a checkpoint shows it."""
    gripper: tuple[float, float] | None = None
    """Its gripper's values when closed and when open. Unless it is given, those of a checkpoint, or else 0 and 1."""
    prompt: str | None = Field(None, min_length=1, max_length=1000)
    """The task's text, for a base that reads one."""
    hard_part: Box | None = None

    @property
    def is_server(self) -> bool:
        return is_server(self.policy or "")

    @property
    def may_see_frames(self) -> bool:
        """Whether it has inputs of its own, as a checkpoint's folder has."""
        return bool(self.policy and (self.inputs or os.path.isdir(self.policy)))

    @model_validator(mode="after")
    def _check(self) -> "BaseSettings":
        if self.gripper and self.gripper[0] == self.gripper[1]:
            raise ValueError("gripper is its value when closed and then when open, which must differ")
        return self


class Rl100Settings(Settings):
    """The lengths of the pipeline's stages."""

    rounds: int = Field(2, ge=0, le=100)
    """Of collecting and cloning again."""
    round_episodes: int = Field(40, ge=1, le=10_000)
    """Collected in each round."""
    value_updates: int = Field(2000, ge=1, le=1_000_000)
    """The length of a value stage."""
    proposals: int = Field(5, ge=1, le=1000)
    """In each offline stage."""
    policy_updates: int = Field(50, ge=1, le=100_000)
    """In a proposal, and in an online round."""
    policy_rate: float = Field(3e-5, gt=0, le=0.01)
    """The learning rate of the clipped updates."""
    margin: float = Field(0.0, ge=0, le=1)
    """The share by which a proposal must beat the accepted score."""
    online_rounds: int = Field(3, ge=0, le=1000)
    """Of on-policy updates."""
    online_episodes: int = Field(20, ge=1, le=10_000)
    """Collected in each online round."""
    distil_updates: int = Field(3000, ge=1, le=1_000_000)
    """The length of the distillation."""


class AgentSettings(Settings):
    """SAC, and what turns it into RLPD."""

    method: Literal["sac", "iql", "cal_ql", "h2o", "rl100", "dsrl"] = "sac"
    """Each has an `agent=` that sets what it needs."""
    network: NetworkSettings = NetworkSettings()
    offline: OfflineSettings = OfflineSettings()
    base: BaseSettings = BaseSettings()
    rl100: Rl100Settings = Rl100Settings()
    discount: float = Field(0.97, gt=0, lt=1)
    """Of future rewards, for each step. Unless it is given, it rises to 0.99 for episodes of over 100 steps."""
    n_step: int = Field(1, ge=1, le=20)
    """Steps in a return."""
    batch_size: int = Field(64, ge=2, le=4096)
    """Transitions in an update."""
    demo_share: float = Field(0.5, ge=0, le=1)
    """Of each batch."""
    clone_weight: float = Field(0.0, ge=0, le=100)
    """Of the behaviour cloning term. With `network.hindsight`, of the cost of leaving the clone."""
    pretrain_updates: int = Field(0, ge=0, le=1_000_000)
    """On the demos and old episodes, before the arm moves. With a cloning term they only clone."""
    pooled: bool = False
    """One buffer for demos and all else."""
    return_temperature: float = Field(0.0, ge=0, le=100)
    """An episode weighs exp(return / this), from the worst at 0 to the best at 1. At 0 all weigh alike."""
    old_share: float = Field(0.5, ge=0, lt=1)
    """Of each buffer's draws, those from old episodes, once the run has its own."""
    warmup_steps: int = Field(0, ge=0, le=1_000_000)
    """Steps of the run's own before the first online update."""
    critic_warmup: int = Field(0, ge=0, le=1_000_000)
    """Online updates in which the actor does not follow new critics, if they were not pre-trained."""
    critic_pretrain_updates: int = Field(0, ge=0, le=1_000_000)
    """Of new critics on old episodes, with the policy frozen."""
    curriculum: bool = False
    """On the twin, early episodes start part of the way to the goal."""
    reinforce: bool = True
    """False only clones."""
    takeovers_are_demos: bool = True
    """Steps of an intervention also enter the demo buffer."""
    takeover_penalty: float = Field(0.0, ge=0, le=1)
    """Taken from the reward of the policy's last step before an intervention."""
    gripper_penalty: float = Field(0.02, ge=0, le=1)
    """Taken from the gripper critic's reward for each opening or closing."""
    value_range: tuple[float, float] | None = (0.0, 1.0)
    """The lowest and highest return; null for no bound."""
    updates_per_step: float = Field(2.0, ge=0, le=100)
    """The UTD ratio: updates for each period of robot time, resets included."""
    max_updates_per_step: float = Field(0.0, ge=0, le=100)
    """In real time, a learner with time to spare goes on up to this."""
    actor_every: int = Field(1, ge=1, le=100)
    """Critic updates for each of the actor's."""
    learning_rate: float = Field(1e-3, gt=0, le=0.1)
    """Adam's."""
    target_rate: float = Field(0.01, gt=0, le=1)
    """Of the EMA of the networks' weights."""
    temperature: float = Field(0.01, gt=0, le=10)
    """At the start; it then adapts."""
    entropy_per_axis: float = Field(-0.5, ge=-5, le=0.69)
    """The temperature's target."""
    explore_share: float = Field(1.0, ge=0, le=1)
    """Of the episodes, those with noise."""
    nudge: float = Field(0.3, ge=0, le=1)
    """The noise that shakes a stalled policy loose, as a share of a full action."""
    shift: int = Field(2, ge=0, le=16)
    """Pixels of random shift."""
    photometric: float = Field(0.0, ge=0, le=1)
    """The strength of random changes of colour. Unless it is given, it is 1 off the twin."""
    cached_views: int = Field(3, ge=1, le=16)
    """The views of each frame that a frozen encoder encodes."""
    replay_capacity: int = Field(100_000, ge=100, le=10_000_000)
    """Replay's limit in observations."""
    replay_bytes: int = Field(10**10, ge=10**5, le=10**13)
    """Replay's limit in bytes. The tighter limit holds."""
    checkpoint_updates: int = Field(1000, ge=1)
    """Between checkpoints."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the learner computes."""
    threads: int | None = Field(None, ge=1, le=256)
    """The learner's. Unless it is given, one less than the cores, up to 4."""
    precision: Literal["fp32", "bf16"] = "fp32"
    """Of the update."""
    compile: bool = False
    """Use `torch.compile`."""
    tuned: bool = True
    """Take the update's shortcuts."""
    plugin: str | None = None
    """Your own agent, as `module:Class`."""

    @property
    def improves_base(self) -> bool:
        return bool(self.network.residual) or self.steers

    @property
    def steers(self) -> bool:
        return self.method == "dsrl"

    @property
    def learns_from_excerpts(self) -> bool:
        """The other methods need what only an episode's end gives: its return, or the notes of its policy."""
        return self.method == "sac" and not (self.improves_base or self.return_temperature)

    @property
    def value_bounds(self) -> tuple[float, float] | None:
        """`value_range`, with room below for the penalties of ten takeovers."""
        return self.value_range and (self.value_range[0] - 10 * self.takeover_penalty, self.value_range[1])

    @property
    def replay_options(self) -> Options:
        network = self.network
        drawing = (self.pooled, self.return_temperature, self.old_share)
        return Options(network.chunk, bool(network.residual), network.privileged, *drawing, network.anchored)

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
        if network.steering and not self.steers:
            raise ValueError("network.steering is for agent=dsrl")
        if self.base.policy and not self.improves_base:
            raise ValueError("a base policy needs a network.residual, as agent=residual has")

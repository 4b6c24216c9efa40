"""Co-training on a twin's episodes and a cell's, after H2O (Niu et al., 2022)."""

import torch
from torch import Tensor
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.learning.agents.sac import Agent, Tensors
from robot_rl.learning.networks.layers import perceptron
from robot_rl.learning.settings import AgentSettings

_BLUR = 0.1  # of the scaled inputs: without it the classifiers learn a few minutes of the cell by heart
_CHANGE_ZOOM = 3.0  # a full action then moves the pose by 1
_SAMPLES = 10
_MIN_TRUST, _MIN_GAP, _MAX_GAP = 1e-5, 1e-8, 10.0


class H2o(Agent):
    """Takes old episodes to be the twin's, and trusts each step of theirs as far as the cell would have made it too.

    Two classifiers tell the cell from the twin, one of them knowing the outcome of the action. The difference of
    their logits is the log of p_cell(s' | s, a) / p_twin(s' | s, a). They see the arm's state, and no images.
    """

    def __init__(self, spec: Spec, settings: AgentSettings, backbone_size: int = 0) -> None:
        super().__init__(spec, settings, backbone_size)
        inputs, hidden = spec.state_size + len(spec.axis_columns), settings.network.hidden
        self.before, self.outcome = perceptron(inputs, hidden, 1), perceptron(inputs + spec.state_size, hidden, 1)
        self.draws = {"blur": (1 + _SAMPLES, inputs + spec.state_size)}

    def _critic_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        twin, cell, scaled = batch["old"], ~batch["old"], self.policy.encoder.scaled
        state = scaled(batch["state"])
        known = state.shape[1] + batch["action"].shape[1]
        steps = torch.cat([state, batch["action"], _CHANGE_ZOOM * (scaled(batch["next_state"]) - state)], dim=1)
        blurred = steps[:, None] + _BLUR * batch["blur"]
        guess, label = self.before(blurred[:, 0, :known])[:, 0].float(), cell.float()
        informed = guess.detach() + self.outcome(blurred[:, 0])[:, 0].float()
        losses = {"gap_loss": sum(F.binary_cross_entropy_with_logits(each, label) for each in (guess, informed))}
        with torch.no_grad():
            target = self.targets(batch)
            trust = torch.where(twin, self.outcome(steps)[:, 0].float().exp().clamp(_MIN_TRUST, 1), 1.0)
            gap = (-self.outcome(blurred[:, 1:])[..., 0].float().mean(1)).clamp(_MIN_GAP, _MAX_GAP)
            log_share = (gap / (gap * twin).sum().clamp(min=_MIN_GAP)).log().masked_fill(cell, -1e9)
        values, scale = self.critics(features, batch["action"]), self.settings.offline.value_scale
        # Values fall where the gap is large, and rise on the cell's own steps.
        excess = (scale * values + log_share).logsumexp(1) - scale * _mean_over(values, cell)
        penalty = self.settings.offline.conservatism * excess.mean() / scale**2
        return losses | {  # type: ignore[return-value]
            "critic_loss": (trust * (values - target).square()).mean(),
            "conservative_loss": penalty * (twin.any() & cell.any()),
            "q": target.mean(),
            "twin_trust": _mean_over(trust, twin),
        }


def _mean_over(values: Tensor, chosen: Tensor) -> Tensor:
    """Along the last axis. A mask keeps the shapes fixed, as a CUDA graph needs."""
    return (values * chosen).sum(-1) / chosen.sum().clamp(min=1)

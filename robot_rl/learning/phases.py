"""The phases that a learner goes through, and what an update trains in each."""

from dataclasses import dataclass

from robot_rl.learning.settings import AgentSettings


@dataclass(frozen=True)
class Phase:
    """A stretch of `updates`; the last goes on for good. Those that are `offline` come before the arm moves."""

    name: str
    updates: int
    offline: bool
    critics: bool = True
    policy: bool = True
    """False leaves the policy as it is, with its encoder."""
    improve: bool = True
    """Whether the actor follows the critics."""


def plan_phases(settings: AgentSettings, demos: bool, old: bool, warm_start: bool, new_critics: bool) -> list[Phase]:
    """For a run that has `demos`, `old` episodes, or weights to start from, perhaps without their critics."""
    reinforces, clones, phases = settings.reinforce, settings.clone_weight > 0, []
    # New critics would mislead a good policy. Old episodes can teach them, at no cost in robot time.
    if reinforces and warm_start and new_critics and old and settings.critic_pretrain_updates:
        phases.append(Phase("critic pre-training", settings.critic_pretrain_updates, offline=True, policy=False))
        new_critics = False
    # Cloning of the demo buffer has no use for other old episodes.
    if (demos and settings.demo_share) or (old and (settings.pooled or not clones)):
        # Critics that have seen only demos cannot rank other actions, and would ruin a cloned actor.
        critics = reinforces and not clones
        phases.append(Phase("pre-training", settings.pretrain_updates, offline=True, critics=critics, improve=critics))
    if new_critics:
        phases.append(Phase("critic warm-up", settings.critic_warmup, offline=False, critics=reinforces, improve=False))
    return [*phases, Phase("online", 0, offline=False, critics=reinforces, improve=reinforces)]


def phase_of(phases: list[Phase], update: int) -> Phase:
    for phase in phases:
        if update < phase.updates:
            return phase
        update -= phase.updates
    return phases[-1]

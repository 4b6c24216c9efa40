"""Every key has a description, every physical one a unit and a range, and the manual shows today's."""

import key_table

from robot_rl.core.units import Unit
from robot_rl.settings.config import Config
from robot_rl.settings.keys import declared

PURE_NUMBERS = ("orientation", "box")  # quaternions and shares of a frame, which have checks of their own
PHYSICAL_WORDS = ("timeout", "seconds", "minutes", "speed", "force", "distance")


def test_the_table_of_keys_is_current():
    assert key_table.PAGE.read_text() == key_table.page(), "Run `make docs`."


def all_fields(model, prefix="", above=()):
    """Unlike the table, this also looks into lists of sections."""
    for name, field in model.model_fields.items():
        yield prefix + name, field
        for inner in declared(field):
            if isinstance(inner, type) and hasattr(inner, "model_fields") and inner not in (model, *above):
                yield from all_fields(inner, f"{prefix}{name}.", (model, *above))


def test_every_physical_setting_has_a_unit_and_a_range():
    numbers = {key: field for key, field in all_fields(Config) if float in declared(field)}
    assert {"task.workspace.keep_out.low", "task.reset.steps.move", "robot.franka.payload_inertia"} <= numbers.keys()
    for key, field in numbers.items():
        is_hyperparameter = key.startswith("agent.") and not key.endswith(PHYSICAL_WORDS)
        if is_hyperparameter or key.endswith(PURE_NUMBERS):
            continue
        assert any(isinstance(mark, Unit) for mark in declared(field)), f"{key} needs a type from core/units.py."
        assert None not in key_table.bounds(field), f"{key} needs both bounds, or a Plausible range."

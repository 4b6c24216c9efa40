"""Whether and where a command serves the console."""

from pydantic import Field

from robot_rl.core.settings import Settings


class ConsoleSettings(Settings):
    """A port of 0, or one that is taken, stands for any free one."""

    enabled: bool = True
    """Serve the console."""
    port: int = Field(8750, ge=0, le=65535)
    """0, or one that is taken, gives any free one."""

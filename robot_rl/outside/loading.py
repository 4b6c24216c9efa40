"""Imports and builds what `task.gym` names."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module, reload
from types import ModuleType
from typing import Any

import gymnasium

from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.outside.settings import GymSettings
from robot_rl.twin import opengl

_SIMULATORS = ("gym_hil", "gym_pusht", "metaworld", "robosuite")


@contextmanager
def blaming(what: str, kind: type[RobotRLError] = RobotRLError) -> Iterator[None]:
    """Report a failure in another package's code as that code's, not as a bug of ours."""
    try:
        yield
    except RobotRLError:
        raise
    except Exception as error:
        raise kind(f"{what}: {type(error).__name__}: {' '.join(str(error).split())}") from error


def make(settings: GymSettings) -> gymnasium.Env:
    """The environment inside its wrappers, without the time limit that it was registered with."""
    if settings.opengl:
        _render_headless()
    if settings.module:
        _import("task.gym.module", settings.module)
    with blaming(f"Cannot make task.gym.id={settings.id}", ConfigError), _needing_modules("task.gym.id"):
        env = gymnasium.make(settings.id, max_episode_steps=-1, disable_env_checker=True, **settings.kwargs)
    for wrapper in settings.wrappers:
        found = _find("task.gym.wrappers", wrapper.use)
        if not (inspect.isclass(found) and issubclass(found, gymnasium.Wrapper)):
            raise ConfigError(f"task.gym.wrappers names {wrapper.use}, which is not a subclass of gymnasium.Wrapper.")
        with blaming(f"Cannot apply the wrapper {wrapper.use}", ConfigError):
            env = found(env, **wrapper.kwargs)
    return env


def load_expert(settings: GymSettings) -> Callable[[Any], Any]:
    """The scripted expert, without a memory of earlier episodes."""
    if not settings.expert:
        raise ConfigError(f"Nobody can demonstrate {settings.id}, because task.gym.expert is not set.")
    return load_callable("task.gym.expert", settings.expert)


def load_callable(key: str, reference: str) -> Callable[[Any], Any]:
    """A function, or a new instance for `module:Class`, or a new instance's method for `module:Class.method`."""
    module, _, path = reference.partition(":")
    first, *rest = path.split(".")
    found = _find(key, f"{module}:{first}")
    with blaming(f"Cannot load {key}={reference}", ConfigError):
        found = reduce(getattr, rest, found() if inspect.isclass(found) else found)
    if not callable(found):
        raise ConfigError(f"{key}={reference} cannot be called.")
    return found


def _render_headless() -> None:
    os.environ["MUJOCO_GL"] = os.environ["PYOPENGL_PLATFORM"] = opengl.backend()
    os.environ.setdefault("LP_NUM_THREADS", "0")  # small images render faster without Mesa's worker threads
    # MuJoCo chooses when it is imported, which an earlier task of this process may have done.
    for name in [name for name in sys.modules if name.startswith("mujoco.") and name.endswith(".gl_context")]:
        reload(sys.modules[name])


def _find(key: str, reference: str) -> Any:
    module, _, path = reference.partition(":")
    with blaming(f"Cannot find {reference}, which {key} names", ConfigError):
        return reduce(getattr, path.split("."), _import(key, module))


def _import(key: str, module: str) -> ModuleType:
    with blaming(f"Cannot import {module}, which {key} names", ConfigError), _needing_modules(key):
        return import_module(module)


@contextmanager
def _needing_modules(key: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        fix = "Install it, or put its folder on PYTHONPATH."
        if error.name in _SIMULATORS:
            fix = "Run `make outside`, and use .venv-outside/bin/robot-rl (see docs/simulation.md)."
        raise ConfigError(f"{key} needs the module {error.name}, which is missing. {fix}") from error

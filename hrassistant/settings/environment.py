"""Reads one variable. An empty one counts as unset."""

import json
import math
import os
from contextlib import suppress
from typing import Any, TypeVar

from hrassistant.runtime.errors import SetupError

Number = TypeVar("Number", int, float)


def env(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def env_list(name: str) -> list[str]:
    return [item.strip() for item in env(name).split(",") if item.strip()]


def env_flag(name: str, default: bool) -> bool:
    return env(name, str(default)).lower() not in {"0", "false", "no", "off"}


def env_object(name: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(env(name, "{}")), dict):
            return value
    raise SetupError(f'{name} must be a JSON object, such as {{"name": "value"}}.')


def env_number(name: str, default: Number, least: float = 1) -> Number:
    """Whole if the default is."""
    with suppress(ValueError):
        if least <= (number := type(default)(env(name, str(default)))) < math.inf:
            return number
    raise SetupError(f"{name} must be a {'whole ' if isinstance(default, int) else ''}number of at least {least:g}.")

"""Reads one variable. An empty one counts as unset."""

import os


def env(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def env_list(name: str) -> list[str]:
    return [item.strip() for item in env(name).split(",") if item.strip()]


def env_flag(name: str, default: bool) -> bool:
    return env(name, str(default)).lower() not in {"0", "false", "no", "off"}

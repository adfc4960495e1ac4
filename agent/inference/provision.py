"""Gets the local models into the cache, or arranges to do without them."""

import os
import subprocess
from enum import StrEnum
from pathlib import Path

from agent.inference.catalog import LOCAL_EMBEDDER, LOCAL_MODELS, NO_MODEL
from agent.inference.errors import InferenceError, InferenceFailure
from hrassistant.home import cache_dir
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.processes import module_command, python_environment

ABSENCE_VARIABLE = "HRASSISTANT_MODELS_ABSENT"
EMBEDDING_VARIABLE = "HRASSISTANT_EMBEDDING_MODEL"


class Absence(StrEnum):
    SWITCHED_OFF = "switched_off"
    NOT_DOWNLOADED = "not_downloaded"


EXPLANATIONS = {
    Absence.SWITCHED_OFF: gettext_noop("The local models are switched off."),
    Absence.NOT_DOWNLOADED: gettext_noop("The local models could not be downloaded."),
}


def model_folder(name: str) -> Path:
    return cache_dir() / "models" / f"{name.replace('/', '--')}-int8"


def download_models() -> None:
    """Returns at once if they are in the cache. Converting takes a gigabyte, so it is done in another process."""
    if all(model_folder(name).exists() for name in LOCAL_MODELS):
        return
    command = module_command("agent.inference.server.weights")
    result = subprocess.run(command, env=python_environment(), stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        cause = result.stdout.strip() or f"Preparing the models ended with status {result.returncode}."
        raise InferenceError(InferenceFailure.SETUP_FAILED, cause)


def absence() -> Absence | None:
    """Why this process runs without the local models, if it does."""
    if reason := os.environ.get(ABSENCE_VARIABLE):
        return Absence(reason)
    return Absence.SWITCHED_OFF if os.environ.get(EMBEDDING_VARIABLE, "").strip() == NO_MODEL else None


def without_models(reason: Absence) -> dict[str, str]:
    """The environment in which documents are indexed by keyword, to get their vectors later."""
    chosen = os.environ.get(EMBEDDING_VARIABLE, "").strip()
    is_hosted = chosen not in ("", LOCAL_EMBEDDER)
    return {ABSENCE_VARIABLE: reason.value, EMBEDDING_VARIABLE: chosen if is_hosted else NO_MODEL}


def cost_of_absence() -> str:
    """What an installation lacks while the local models are not working."""
    if os.environ.get(EMBEDDING_VARIABLE, "").strip() in ("", LOCAL_EMBEDDER, NO_MODEL):
        return "Search and triage use keywords alone, and text in pictures is not read."
    return "Search results are not reranked, triage uses keywords alone, and text in pictures is not read."

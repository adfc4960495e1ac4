"""Gets the local models into the cache, or arranges to do without them."""

import os
import subprocess
from enum import StrEnum
from pathlib import Path

from agent.inference.catalog import (
    EMBEDDING_VARIABLE,
    LOCAL_EMBEDDER,
    LOCAL_MODELS,
    LOCAL_RERANKER,
    NO_MODEL,
    chosen,
    local_embedder,
    local_reranker,
)
from agent.inference.errors import InferenceError, InferenceFailure
from hrassistant.home import cache_dir
from hrassistant.runtime.errors import SetupError
from hrassistant.runtime.marking import gettext_noop
from hrassistant.runtime.processes import module_command, python_environment

ABSENCE_VARIABLE = "HRASSISTANT_MODELS_ABSENT"
# The exit status of the preparation when a setting is at fault, and trying again would not help.
WRONG_CHOICE = 3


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
    """Converts what the cache lacks, and checks the chosen models. That takes a gigabyte, so another process does it.

    A chosen model that cannot be run raises SetupError: doing without the models would weaken triage over a typo.
    """
    if local_reranker() in (None, LOCAL_RERANKER) and local_embedder() == LOCAL_EMBEDDER and _are_cached():
        return
    command = module_command("agent.inference.server.weights")
    result = subprocess.run(command, env=python_environment(), stdout=subprocess.PIPE, text=True)
    if result.returncode == WRONG_CHOICE:
        raise SetupError(result.stdout.strip())
    if result.returncode != 0:
        cause = result.stdout.strip() or f"Preparing the models ended with status {result.returncode}."
        raise InferenceError(InferenceFailure.SETUP_FAILED, cause)


def _are_cached() -> bool:
    return all(model_folder(name).exists() for name in LOCAL_MODELS)


def absence() -> Absence | None:
    """Why this process runs without the local models, if it does."""
    if reason := os.environ.get(ABSENCE_VARIABLE):
        return Absence(reason)
    return Absence.SWITCHED_OFF if chosen(EMBEDDING_VARIABLE) == NO_MODEL else None


def without_models(reason: Absence) -> dict[str, str]:
    """The environment in which documents are indexed by keyword, to get their vectors later."""
    is_hosted = chosen(EMBEDDING_VARIABLE) not in ("", LOCAL_EMBEDDER)
    return {ABSENCE_VARIABLE: reason.value, EMBEDDING_VARIABLE: chosen(EMBEDDING_VARIABLE) if is_hosted else NO_MODEL}


def cost_of_absence() -> str:
    """What an installation lacks while the local models are not working."""
    lacks_vectors = chosen(EMBEDDING_VARIABLE) in ("", LOCAL_EMBEDDER, NO_MODEL)
    if not local_reranker():
        search = "Search finds passages by keywords alone, triage" if lacks_vectors else "Triage"
        return f"{search} uses keywords alone, and text in pictures is not read."
    if lacks_vectors:
        return "Search and triage use keywords alone, and text in pictures is not read."
    return "Search results are not reranked, triage uses keywords alone, and text in pictures is not read."

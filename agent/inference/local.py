"""Gives a command a model server, whether or not `up` is running."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent.inference.catalog import LOCAL_EMBEDDER, local_embedder, local_reranker
from agent.inference.errors import InferenceError, InferenceFailure
from agent.inference.provision import Absence, absence, cost_of_absence, download_models, without_models
from agent.inference.transport import URL_VARIABLE, another_model, request_to, send, server_url

HEALTH_TIMEOUT_SECONDS = 10.0
PROJECT_ROOT = Path(__file__).resolve().parents[2]


def check_models() -> None:
    """Raise InferenceError unless the server has loaded the models that this process is set to use."""
    loaded = send(request_to(server_url() + "/health"), HEALTH_TIMEOUT_SECONDS)
    if local_embedder() not in (LOCAL_EMBEDDER, loaded.get("embedder")):
        raise another_model(local_embedder())
    if (reranker := local_reranker()) and reranker != loaded.get("reranker", reranker):
        raise another_model(reranker)


@contextmanager
def model_server() -> Iterator[str]:
    """Use the running server, or start one for the duration. Subprocesses inherit its address.

    Where the models cannot be had, it says so, and the command goes on with keywords.
    """
    # An address that somebody set is never replaced: its failures must show.
    if os.environ.get(URL_VARIABLE) or _is_running():
        with using_server(server_url()) as url:
            yield url
    elif reason := absence() or try_download():
        with _environment(without_models(reason)):
            print(f"Working without the local models. {cost_of_absence()}", file=sys.stderr, flush=True)
            yield ""
    else:
        with own_server() as started, using_server(started) as url:
            yield url


@contextmanager
def using_server(url: str) -> Iterator[str]:
    with _environment({URL_VARIABLE: url}):
        yield url


@contextmanager
def own_server() -> Iterator[str]:
    """Start a server on a free port and wait until it is ready. It ends with this process, even after a SIGKILL."""
    command = [sys.executable, "-m", "agent.inference.server", "--port", "0", "--until-stdin-closes"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=PROJECT_ROOT) as child:
        try:
            url = child.stdout.readline().strip() if child.stdout else ""
            if not url:
                raise InferenceError(InferenceFailure.SETUP_FAILED, "The local model server did not start.")
            yield url
        finally:
            child.terminate()


def try_download() -> Absence | None:
    """Download the models if need be. Gives the reason to go on without them, if there is one."""
    try:
        download_models()
    except InferenceError as error:
        print(error, file=sys.stderr, flush=True)
        return Absence.NOT_DOWNLOADED
    return None


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _is_running() -> bool:
    try:
        check_models()
    except InferenceError:
        return False
    return True

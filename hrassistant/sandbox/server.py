"""Run the Slack stand-in as a process of its own: `python -m hrassistant.sandbox.server --help`."""

import argparse
import os
import signal
import sys
import threading
from pathlib import Path

from pydantic import ValidationError

from .standin import SlackStandIn, http_transport

SAVE_EVERY_SECONDS = 0.25
POST_BURST = 5  # Slack tolerates short bursts above its one post a second.
SCAN_SECONDS = 0.5


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="A local stand-in for Slack, on loopback.")
    parser.add_argument("--port", type=int, required=True, help="0 picks a free one")
    parser.add_argument("--app-url", required=True, help="where events go, such as http://127.0.0.1:8000")
    parser.add_argument("--state", type=Path, help="the file that keeps conversations across restarts")
    parser.add_argument("--no-rate-limit", action="store_true", help="allow any number of posts a second")
    return parser.parse_args()


def _secret(name: str) -> str:
    return os.environ.get(name) or sys.exit(f"Set {name}: the stand-in and the application must share it.")


def _stand_in(options: argparse.Namespace) -> SlackStandIn:
    token, secret = _secret("HRASSISTANT_SANDBOX_TOKEN"), _secret("HRASSISTANT_SANDBOX_SIGNING_SECRET")
    try:
        return SlackStandIn(token, secret, port=options.port, state_file=options.state)
    except ValidationError:
        sys.exit(f"{options.state} is not a sandbox state file. Move it away to start with empty conversations.")
    except OSError as error:
        sys.exit(f"The Slack stand-in cannot use {error.filename or f'port {options.port}'}: {error.strerror}.")


def main() -> None:
    options = _options()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    slack = _stand_in(options)
    slack.limit_posts(None if options.no_rate_limit else POST_BURST)
    slack.share_after(seconds=SCAN_SECONDS)
    if app_token := os.environ.get("HRASSISTANT_SANDBOX_APP_TOKEN"):
        slack.use_socket_mode(app_token, background=True)
    else:
        slack.send_to(http_transport(options.app_url), background=True)
    with slack:
        print(f"Slack stand-in at {slack.origin}", flush=True)
        while not stopping.wait(SAVE_EVERY_SECONDS):
            with slack.workspace.lock:
                slack.workspace.save()


if __name__ == "__main__":
    main()

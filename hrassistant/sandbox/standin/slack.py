"""The stand-in as a whole: a running workspace, with the switches that make it misbehave."""

import random
import re
import threading
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Self

from . import control
from .faults import DOWNLOAD, EVERYTHING, RESPONSE_URL, TRANSIENT_FAULTS, UPLOAD, Chaos, Fault, FaultPlan, Rule
from .gateway import METHODS, Call, Gateway
from .httpd import HOST, Listener, Request, Response
from .outbound import Courier, Transport
from .people import People, Sent
from .sockets import Sockets
from .state import BOT_USER_ID, Json, Sharing, SlackError
from .tiers import Tiers
from .workspace import Workspace

TARGETS = {*METHODS, UPLOAD, DOWNLOAD, RESPONSE_URL, EVERYTHING}


class SlackStandIn(People):
    def __init__(
        self,
        token: str,
        signing_secret: str,
        *,
        transport: Transport | None = None,
        port: int = 0,
        state_file: Path | None = None,
    ) -> None:
        workspace = Workspace(token, state_file)
        super().__init__(workspace, Courier(workspace, signing_secret, transport))
        self.token, self.signing_secret = token, signing_secret
        self.gateway = Gateway(workspace)
        self._listener = Listener(self._route, port)
        self._grid_listener: Listener | None = None
        self.origin = workspace.origin = f"http://{HOST}:{self._listener.port}"
        self.api_url = self.origin + "/api/"

    def __enter__(self) -> Self:
        self._listener.open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()
        self.courier.stop()
        if self.gateway.sockets:
            self.gateway.sockets.close()
        self._listener.close()
        if self._grid_listener:
            self._grid_listener.close()
        with self.workspace.lock:
            self.workspace.unsaved = True
            self.workspace.save()

    def _route(self, request: Request) -> Response:
        return control.handle(self, request) if request.path.startswith("/control/") else self.gateway.handle(request)

    def send_to(self, transport: Transport, *, background: bool = False) -> None:
        """In the background, events, echoes and retries go out by themselves, and `say` returns at once."""
        self.courier.transport = transport
        if background:
            self.courier.start()

    def use_socket_mode(self, app_token: str, *, background: bool = False) -> Sockets:
        """From now on everything goes down a socket that the application opens, and nothing over HTTP."""
        sockets = self.gateway.sockets = Sockets(app_token)
        self.send_to(sockets.send, background=background)
        return sockets

    @property
    def sockets(self) -> Sockets:
        if self.gateway.sockets is None:
            raise LookupError("Socket Mode is off")
        return self.gateway.sockets

    def calls(self, method: str | None = None) -> list[Call]:
        with self.workspace.lock:
            return [call for call in self.gateway.calls if method in (None, call.method)]

    def fail(self, target: str, fault: Fault | str, *, times: int | None = 1, skip: int = 0) -> None:
        """Spoil the next calls to `target`, after letting `skip` through. `times=None` lasts until `heal`."""
        _check_targets([target])
        with self.workspace.lock:
            self.gateway.plan.rules.append(
                Rule(target, Fault.error(fault) if isinstance(fault, str) else fault, times, skip)
            )

    def stop_failing(self, target: str) -> None:
        with self.workspace.lock:
            self.gateway.plan.rules = [rule for rule in self.gateway.plan.rules if rule.target != target]

    def chaos(
        self,
        seed: int,
        rate: float = 0.3,
        *,
        faults: Sequence[Fault] = TRANSIENT_FAULTS,
        targets: Collection[str] = (EVERYTHING,),
    ) -> None:
        """Spoil a share of all calls. The same seed and the same calls give the same faults."""
        _check_targets(targets)
        self.gateway.plan.chaos = Chaos(random.Random(seed), rate, faults, targets)

    def lag_history(self, seconds: float) -> None:
        """From now on the bot's posts reach the person at once, and history only this much later."""
        self.workspace.history_lag = seconds

    def share_after(self, *, calls: int = 0, seconds: float = 0, under: str = "private") -> None:
        self.workspace.sharing = Sharing(calls, seconds, under=under)

    def never_share(self) -> None:
        self.workspace.sharing = Sharing(never=True)

    def limit_posts(self, burst: int | None = 1) -> None:
        self.gateway.post_burst = burst

    def limit_methods(self, is_on: bool = True) -> None:
        """Hold each method to the least that its tier promises."""
        self.gateway.tiers = Tiers() if is_on else None

    def use_grid_file_host(self) -> str:
        """As on Enterprise Grid, a download is redirected to a second host, which wants the token again."""
        if self._grid_listener is None:
            self._grid_listener = Listener(lambda request: self.gateway.handle(request, on_grid_host=True), 0)
            self._grid_listener.open()
            self.gateway.grid_file_origin = f"http://{HOST}:{self._grid_listener.port}"
        return self.gateway.grid_file_origin

    def install(self, manifest: Json) -> None:
        """Create the app from its manifest. The token then has those scopes and no others."""
        if not re.fullmatch(r"(?=.*[A-Za-z0-9])[A-Za-z0-9 ._-]+", manifest["features"]["bot_user"]["display_name"]):
            raise SlackError("invalid_manifest", "The display_name cannot be converted to a username")
        self.workspace.scopes = set(manifest["oauth_config"]["scopes"]["bot"])
        self.switch_home_tab(manifest["features"].get("app_home", {}).get("home_tab_enabled", False))

    def switch_home_tab(self, is_on: bool) -> None:
        """Off, as in an app made from an older manifest, `views.publish` is `not_enabled`."""
        self.workspace.has_home_tab = is_on

    def remove_scope(self, scope: str) -> None:
        self.workspace.scopes.remove(scope)

    def add_scope(self, scope: str) -> None:
        self.workspace.scopes.add(scope)

    def revoke_token(self) -> Sent:
        self.workspace.revoked = True
        return self.send_event({"type": "tokens_revoked", "tokens": {"bot": [BOT_USER_ID], "oauth": []}})

    def go_offline(self) -> None:
        """Refuse every connection until `heal`."""
        self._listener.refuse()
        if self.gateway.sockets:
            self.gateway.sockets.drop()

    def release(self) -> None:
        """End the stalls that are under way."""
        with self.workspace.lock:
            self.gateway.released.set()
            self.gateway.released = threading.Event()

    def heal(self) -> None:
        """End faults, chaos, stalls, lag and an outage. Scopes, and uploads already made, stay as they are."""
        with self.workspace.lock:
            self.gateway.plan = FaultPlan()
            self.workspace.history_lag = 0
            self.workspace.sharing = Sharing()
        if self.gateway.sockets:
            self.gateway.sockets.is_enabled = True
        self.release()
        self._listener.open()


def _check_targets(targets: Collection[str]) -> None:
    # A misspelt target would inject nothing, and the test that named it would pass for no reason.
    if unknown := set(targets) - TARGETS:
        raise LookupError(f"Unknown target {sorted(unknown)}; choose from {sorted(TARGETS)}")

"""The people's side of the stand-in over HTTP, for the chat page and for drills against a running system."""

import base64
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from . import display
from .faults import Fault
from .httpd import Request, Response, json_response
from .inputs import held_by, inputs_of
from .seen import is_from_bot, see
from .state import Attachment, Json, Message, SlackError, User, dm_of

if TYPE_CHECKING:
    from .slack import SlackStandIn

NEWEST_MESSAGES = 300


def _add_users(slack: "SlackStandIn", args: Json) -> Json:
    for user in TypeAdapter(list[User]).validate_python(args["users"]):
        slack.add_user(user.id, user.name, user.kind, email=user.email, tz=user.tz, locale=user.locale)
    for channel_id in args.get("channels", []):
        slack.add_channel(channel_id)
    return {}


def _remove_users(slack: "SlackStandIn", args: Json) -> Json:
    for user_id in TypeAdapter(list[str]).validate_python(args["users"]):
        slack.remove_user(user_id)
    return {}


def _say(slack: "SlackStandIn", args: Json) -> Json:
    files = [Attachment(file["name"], base64.b64decode(file["base64"])) for file in args.get("files", [])]
    thread_ts, lost = args.get("thread_ts") or None, bool(args.get("hold"))
    table = TypeAdapter(list[list[str]]).validate_python(args.get("table") or [])
    shared = TypeAdapter(dict[str, str]).validate_python(args.get("forward") or {})
    forward = slack.written_elsewhere(shared["author"], shared["text"]) if shared else None
    text = args.get("text", "")
    sent = slack.say(args["user"], text, files=files, thread_ts=thread_ts, hold=lost, forward=forward, table=table)
    return {"channel": sent.channel, "ts": sent.ts}


def _edit(slack: "SlackStandIn", args: Json) -> Json:
    text = TypeAdapter(str).validate_python(args["text"])
    with slack.workspace.lock:
        message = slack.workspace.message(dm_of(args["user"]), args["ts"])
        seen = see(slack.workspace, message)
    if message.user != args["user"]:
        raise SlackError("cant_update_message")
    slack.edit(seen, text)
    return {}


def _type(slack: "SlackStandIn", args: Json) -> Json:
    """As Slack's message box does: text that starts with a slash is a command, or goes nowhere."""
    text = args.get("text", "")
    if not text.startswith("/") or any(args.get(key) for key in ("files", "forward", "table")):
        return _say(slack, args)
    command, _, rest = text.strip().partition(" ")
    if args.get("thread_ts"):
        raise SlackError("command_in_thread")
    if command != args.get("registered", "/new"):
        raise SlackError("unknown_command")
    slack.command(args["user"], command, rest)
    return {}


def _click(slack: "SlackStandIn", args: Json) -> Json:
    """With an empty `ts`, a button of the Home tab."""
    with slack.workspace.lock:
        message = slack.workspace.find(args.get("channel") or dm_of(args["user"]), args["ts"])
        shown = (see(slack.workspace, message) if message else None) if args["ts"] else slack.home(args["user"])
        buttons = shown.buttons if shown else []
    for button in buttons:
        if button.action_id == args["action_id"] and args.get("block_id") in (None, button.block_id):
            slack.click(args["user"], button)
            return {}
    raise SlackError("button_not_found")


def _submit(slack: "SlackStandIn", args: Json) -> Json:
    """With a `hash`, only that view: a late second click must not confirm the step that has taken its place."""
    values = TypeAdapter(dict[str, str]).validate_python(args["values"])
    if "hash" not in args or args["hash"] == (slack.modal(args["user"]) or {}).get("hash"):
        slack.submit(args["user"], values)
    return {}


def _close_modal(slack: "SlackStandIn", args: Json) -> Json:
    slack.close_modal(args["user"])
    return {}


def _open_home(slack: "SlackStandIn", args: Json) -> Json:
    slack.open_home(args["user"], TypeAdapter(str).validate_python(args.get("tab", "messages")))
    return {}


def _drawn(slack: "SlackStandIn", message: Message) -> Json:
    paragraphs = display.paragraphs(message.text, message.blocks)
    files = [slack.workspace.state.files[file_id] for file_id in message.files]
    return {
        "ts": message.ts,
        "thread_ts": message.thread_ts,
        "from_bot": is_from_bot(message),
        "ephemeral": message.only_for is not None,
        "text": display.plain_text(paragraphs),
        "paragraphs": paragraphs,
        "typed": display.as_editable(message.text),
        "is_edited": bool(message.edited_ts),
        "quoted": [display.attachment(each) for each in message.attachments],
        "reactions": list(message.reactions),
        "files": [{key: getattr(file, key) for key in ("id", "name", "title", "mimetype", "size")} for file in files],
    }


def _drawn_modal(modal: Json) -> Json:
    values = {block["block_id"]: held_by(modal, block) for block in inputs_of(modal)}
    return modal | {"paragraphs": display.paragraphs("", modal["blocks"]), "values": values}


def _conversation(slack: "SlackStandIn", args: Json) -> Json:
    with slack.workspace.lock:
        slack.workspace.finish_scans()
        channel = slack.workspace.channel(args.get("channel") or dm_of(args["user"]))
        pushes = slack.workspace.state.pushes
        modal = slack.workspace.state.modals.get(args.get("user", ""))
        home = slack.workspace.state.homes.get(args.get("user", ""))
        return {
            "messages": [_drawn(slack, each) for each in slack.workspace.messages(channel.id)[-NEWEST_MESSAGES:]],
            "modal": modal and _drawn_modal(modal),
            "home": home and {"paragraphs": display.paragraphs("", home["blocks"])},
            "failing": [rule.target for rule in slack.gateway.plan.rules if rule.times != 0],
            "awaiting_retry": any(push.attempts and not push.echo for push in pushes if push.channel == channel.id),
        }


def _file(slack: "SlackStandIn", args: Json) -> Json:
    with slack.workspace.lock:
        file = slack.workspace.state.files.get(args["file"])
        if file is None or file.shared_ts is None:
            raise SlackError("file_not_found")
        return {"name": file.name, "base64": base64.b64encode(slack.workspace.content(file)).decode()}


def _set_scope(slack: "SlackStandIn", args: Json) -> Json:
    with slack.workspace.lock:
        (slack.workspace.scopes.add if args["granted"] else slack.workspace.scopes.discard)(args["scope"])
    return {}


def _fail(slack: "SlackStandIn", args: Json) -> Json:
    fault = args["fault"] if isinstance(args["fault"], str) else TypeAdapter(Fault).validate_python(args["fault"])
    slack.fail(args["target"], fault, times=args.get("times", 1), skip=args.get("skip", 0))
    return {}


def _heal(slack: "SlackStandIn", args: Json) -> Json:
    if "target" in args:
        slack.stop_failing(args["target"])
    else:
        slack.heal()
    return {}


def _socket(slack: "SlackStandIn", args: Json) -> Json:
    sockets = slack.sockets
    match args.get("do"):
        case "drop":
            sockets.drop()
        case "silence":
            sockets.go_silent()
        case "disconnect":
            sockets.disconnect(args.get("reason", "refresh_requested"))
        case str():
            raise ValueError("“do” is drop, silence or disconnect")
    return {"open": sockets.count, "opened": sockets.opened}


def _calls(slack: "SlackStandIn", args: Json) -> Json:
    return {"calls": [asdict(call) for call in slack.calls(args.get("method"))]}


OPERATIONS: dict[str, Callable[["SlackStandIn", Json], Json]] = {
    "add_users": _add_users,
    "remove_users": _remove_users,
    "say": _say,
    "type": _type,
    "edit": _edit,
    "click": _click,
    "submit": _submit,
    "close_modal": _close_modal,
    "open_home": _open_home,
    "conversation": _conversation,
    "file": _file,
    "set_scope": _set_scope,
    "fail": _fail,
    "heal": _heal,
    "socket": _socket,
    "calls": _calls,
}
READ_ONLY = {"conversation", "file", "calls"}


def handle(slack: "SlackStandIn", request: Request) -> Response:
    name = request.path.removeprefix("/control/")
    if request.token != slack.token:
        return json_response({"ok": False, "error": "invalid_auth"}, 401)
    if name not in OPERATIONS:
        return json_response({"ok": False, "error": "unknown_operation"}, 404)
    try:
        result = OPERATIONS[name](slack, dict(json.loads(request.body or b"{}")))
    except SlackError as error:
        return json_response(error.body, 400)
    except (LookupError, TypeError, ValueError) as error:
        return json_response({"ok": False, "error": "invalid_arguments", "detail": str(error)}, 400)
    if name not in READ_ONLY:
        slack.workspace.unsaved = True
    return json_response({"ok": True, **result})

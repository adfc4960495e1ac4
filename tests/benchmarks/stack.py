"""The real product, started with `up` in a home of its own, among stand-ins for Slack, the model and storage."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psutil
import psycopg

from hrassistant.runtime.ports import LOOPBACK, free_port
from hrassistant.runtime.postgres.embedded import EmbeddedDatabase
from hrassistant.runtime.processes import module_command, python_environment
from hrassistant.sandbox.standin import SlackStandIn, http_transport
from tests.standins.chat import ChatService
from tests.standins.gcs import BUCKET, GcsStandIn

TOKEN, SIGNING_SECRET = "xoxb-stand-in-token", "stand-in-signing-secret"
NOT_INHERITED = ("SLACK_", "OPENAI_", "GCS_", "GOOGLE_", "HRASSISTANT_", "DATABASE_URL", "DJANGO_", "Q_CLUSTER")
NOT_INHERITED += ("PYTHONDONTWRITEBYTECODE",)  # An installation does not compile its source at every start.
MODULES = {"web": "gunicorn", "models": "agent.inference.server"}
START_SECONDS = 900

_direct = build_opener(ProxyHandler({}))


class Stack:
    """A context manager. A `home` that is given is kept, and so is a `log`; the rest is deleted afterwards.

    `chat` is the seconds that the chat stand-in takes, or a ChatService. Without it the assistant quotes.
    With `start=False` only the stand-ins run until `start` is called.
    """

    def __init__(self, *, home=None, models=True, chat=None, gcs=False, environment=None, log=None, start=True):
        self.home, self.log = home and Path(home), log and Path(log)
        self.has_models, self.starts = models, start
        self._wanted_chat, self._wants_gcs, self._variables = chat, gcs, environment or {}
        self.chat = self.gcs = self.up = None
        self.port = free_port()
        self.origin = f"http://{LOOPBACK}:{self.port}"
        self._started = []

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hrassistant-stack-")))
            self.folder.chmod(0o755)  # Under root, PostgreSQL runs as another user.
            self.home, self.log = self.home or self.folder / "home", self.log or self.folder / "up.log"
            self.log.parent.mkdir(parents=True, exist_ok=True)
            self.log.write_bytes(b"")
            self.slack = stack.enter_context(SlackStandIn(TOKEN, SIGNING_SECRET))
            self.slack.send_to(http_transport(self.origin), background=True)
            self.environment = self._base_environment() | self._add_chat(stack) | self._add_gcs(stack) | self._variables
            stack.callback(self.stop)
            if self.starts:
                self.start()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._cleanup.close()

    def _base_environment(self):
        inherited = {
            name: value
            for name, value in python_environment().items()
            if not name.startswith(NOT_INHERITED) or name == "HRASSISTANT_CACHE"
        }
        return inherited | {
            "HRASSISTANT_HOME": str(self.home),
            "SLACK_BOT_TOKEN": TOKEN,
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
            "SLACK_API_URL": self.slack.api_url,
            "OPENAI_BASE_URL": f"http://{LOOPBACK}:9/v1",
            "no_proxy": ",".join(filter(None, [os.environ.get("no_proxy"), LOOPBACK])),
            **({} if self.has_models else {"HRASSISTANT_EMBEDDING_MODEL": "none"}),
        }

    def _add_chat(self, stack):
        if self._wanted_chat is None:
            return {}
        given = self._wanted_chat
        self.chat = given if isinstance(given, ChatService) else ChatService(delay=given)
        stack.callback(self.chat.server_close)
        stack.callback(self.chat.shutdown)
        return {"OPENAI_BASE_URL": self.chat.url, "OPENAI_API_KEY": "stand-in", "HRASSISTANT_CHAT_MODEL": "stand-in"}

    def _add_gcs(self, stack):
        if not self._wants_gcs:
            return {}
        self.gcs = stack.enter_context(GcsStandIn())
        return {
            "GCS_BUCKET": BUCKET,
            "HRASSISTANT_GCS_ENDPOINT": self.gcs.url,
            "GOOGLE_APPLICATION_CREDENTIALS": str(self.gcs.write_key_file(self.folder / "gcs-key.json")),
        }

    def start(self, *options):
        """Run `up`, and return once it says that it is ready."""
        self.up = self._start_up(self.environment, f"--port={self.port}", *options)

    def add_machine(self, *options):
        """Another `up`, such as `--only=chat`, with its own home and the same database and model server."""
        home = self.folder / f"machine-{len(self._started)}"
        shutil.copytree(self.home / "secrets", home / "secrets")
        shared = {"HRASSISTANT_HOME": str(home), "DATABASE_URL": self.database_url}
        if self.has_models:
            shared["HRASSISTANT_MODEL_SERVER_URL"] = (self.home / "model-server.url").read_text().strip()
        return self._start_up(self.environment | shared, *options)

    def _start_up(self, environment, *options):
        seen = self.log.stat().st_size
        process = self._spawn(["up", *options, *([] if self.has_models else ["--without-models"])], environment)
        deadline = time.monotonic() + START_SECONDS
        while b"Press Ctrl-C to stop" not in (said := self.log.read_bytes()[seen:]):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"`up` did not start:\n{said.decode(errors='replace')[-4000:]}")
            time.sleep(0.1)
        return process

    def stop(self):
        """Stop everything that was started, newest first. `start` may be called again."""
        while self._started:
            process = self._started.pop()
            if process.poll() is not None:
                continue
            family = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
            try:
                process.wait(90)
            except subprocess.TimeoutExpired:
                kill(*family)
                process.kill()
                process.wait()
        # The database stops by itself once its last user has gone, but the home must outlast it.
        deadline = time.monotonic() + 60
        while self.postmaster() and time.monotonic() < deadline:
            time.sleep(0.1)

    def run(self, *arguments, check=True):
        """Run a command in this home, to its end."""
        command = module_command("hrassistant", *map(str, arguments))
        result = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        if check and result.returncode:
            raise RuntimeError(f"`{arguments[0]}` failed:\n{result.stdout[-2000:]}\n{result.stderr[-4000:]}")
        return result

    def spawn(self, *arguments):
        """Start a command in the background. Its output goes to the log."""
        return self._spawn(arguments, self.environment)

    def _spawn(self, arguments, environment):
        command = module_command("hrassistant", *map(str, arguments))
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                command, env=environment, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._started.append(process)
        return process

    def hire(self, people, then=()):
        """Put each (Slack id, tenant, region) on the roster and in the workspace.

        `then` lists more commands for the same process, which saves starting one for each.
        """
        rows = [(user, f"Employee {user}", tenant, region) for user, tenant, region in people]
        roster = self.folder / "roster.csv"
        with roster.open("w", newline="") as file:
            csv.writer(file).writerows([("slack_user_id", "name", "tenant", "region"), *rows])
        commands = [list(map(str, each)) for each in [("import_employees", roster, "--create-missing"), *then]]
        script = f"from django.core.management import call_command\nfor each in {commands!r}: call_command(*each)"
        self.run("shell", "--no-imports", "--command", script)
        for user, name, *_ in rows:
            self.slack.add_user(user, name)

    @property
    def database_url(self):
        return self.environment.get("DATABASE_URL") or EmbeddedDatabase(self.home / "postgres").url()

    def query(self, sql, parameters=None):
        with psycopg.connect(self.database_url, autocommit=True, connect_timeout=5) as connection:
            cursor = connection.execute(sql, parameters)
            return cursor.fetchall() if cursor.description else []

    def answers(self, path="/healthz", timeout=5):
        """Whether the path gives a 200."""
        with suppress(OSError), _direct.open(self.origin + path, timeout=timeout):
            return True
        return False

    def problems(self):
        """What /healthz finds, or None if it does not answer."""
        with suppress(OSError, ValueError):
            try:
                response = _direct.open(f"{self.origin}/healthz", timeout=30)
            except HTTPError as failing:
                response = failing
            with response:
                return json.load(response)["problems"]
        return None

    def processes(self, part=None):
        """Of "web", "models", "chat", "quick", "ingest" or "postgres", its main process first. Or everything."""
        if part == "postgres":
            return _family(self.postmaster())
        if part is None:
            return list(dict.fromkeys([*_family(psutil.Process(self.up.pid)), *self.processes("postgres")]))
        return _family(next((child for child in psutil.Process(self.up.pid).children() if _is(child, part)), None))

    def postmaster(self):
        return EmbeddedDatabase(self.home / "postgres").server.postmaster()


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _is(process, part):
    with suppress(psutil.Error):
        if part in MODULES:
            return MODULES[part] in process.cmdline()
        return process.environ().get("Q_CLUSTER_NAME") == part
    return False


def _family(process):
    with suppress(psutil.NoSuchProcess):
        if process:
            return [process, *process.children(recursive=True)]
    return []

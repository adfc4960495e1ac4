"""Web, workers and the model server as separate `up`s with separate homes, over one PostgreSQL and one bucket."""

import json
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from hrassistant.runtime.ports import free_port
from hrassistant.runtime.postgres.embedded import EmbeddedDatabase
from hrassistant.sandbox.demo import COMPANY
from tests.benchmarks.stack import Stack
from tests.runtime.waiting import eventually

pytestmark = pytest.mark.drill

QUESTION = "How do I request time off?"


def test_machines_that_share_only_the_database_and_the_bucket_answer_with_a_picture(tmp_path):
    models_port = free_port()
    with EmbeddedDatabase(tmp_path / "database", durable=False).use() as database_url:
        shared = {
            "DATABASE_URL": database_url,
            "HRASSISTANT_SECRET_KEY": "one key for every machine, and long enough to be accepted",
            "HRASSISTANT_MODEL_SERVER_URL": f"http://127.0.0.2:{models_port}",
            "HRASSISTANT_MODEL_SERVER_TOKEN": "models",
            "HRASSISTANT_METRICS_TOKEN": "scraper",
        }
        with Stack(chat=0, gcs=True, environment=shared, start=False) as stack:

            def on(machine):
                stack.environment["HRASSISTANT_HOME"] = str(stack.folder / machine)
                return stack

            on("models").start("--only=models", "--models-host=127.0.0.2", f"--models-port={models_port}")
            on("answers").start("--only=chat,ingest")
            on("deliveries").start("--only=quick")
            on("web").start("--only=web")
            assert stack.answers("/healthz", timeout=60)

            on("laptop").hire([("U0001", "acme", "us")])
            policies = tmp_path / "policies"
            (policies / "pictures").mkdir(parents=True)
            picture = (COMPANY / "demo-lanternfish/pictures/time-off-en.png").read_bytes()
            (policies / "pictures/form.png").write_bytes(picture)
            guide = "# Time off\n\nTo request time off, fill in this form.\n\n![The form](pictures/form.png)\n"
            (policies / "time-off.md").write_text(guide)
            stack.run("import_knowledge", policies, "--tenant", "acme", "--publish")

            stack.slack.say("U0001", QUESTION)
            eventually(lambda: "hrassistant_reply_seconds_count 1.0" in metrics_of(stack), seconds=180)
            assert [file.content for reply in stack.slack.replies("U0001") for file in reply.files] == [picture]
            assert stack.query("SELECT faults FROM support_turn") == [([],)]
            assert 'hrassistant_turns_total{outcome="answered"} 1.0' in metrics_of(stack)
            assert 'hrassistant_model_calls_total{result="ok"} 1.0' in metrics_of(stack)
            assert not list(stack.folder.glob("*/artifacts/*"))

            log = stack.log.read_text()
            lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
            assert {"intake", "post", "upload"} <= {line.get("stage") for line in lines if line.get("item") == "1"}
            assert QUESTION not in log

            stack.environment["HRASSISTANT_SECRET_KEY"] = "a key of its own, which would make it drop the others' tasks"
            assert "different secret key" in on("stray").run("up", "--only=chat", check=False).stderr


def metrics_of(stack):
    request = Request(f"{stack.origin}/metrics", headers={"Authorization": "Bearer scraper"})
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return response.read().decode()

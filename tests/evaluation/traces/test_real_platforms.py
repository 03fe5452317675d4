import asyncio
import json
from types import SimpleNamespace

import pytest

from evaluation.traces.trace import Window
from tests.evaluation.traces.pulling import ago, counts, judged, pulling
from tests.evaluation.traces.reading import NOON, listed_ids
from tests.projects import write
from tests.servers.mock import verdict
from tests.servers.platforms.langfuse import PUBLIC_KEY, SECRET_KEY, LangfuseStandIn
from tests.servers.platforms.real import needs_platforms, real_mlflow, run_sdk
from tests.servers.platforms.standin import Recorded
from tests.waiting import wait_for

pytestmark = [needs_platforms, pytest.mark.once, pytest.mark.timeout(400)]

FILL_MLFLOW = """
import sys, mlflow
from unittest.mock import patch

mlflow.set_tracking_uri(sys.argv[1])
mlflow.set_experiment("checkout-agent")

def work(n):
    with mlflow.start_span("agent", span_type="AGENT") as root:
        root.set_inputs({"question": f"Question {n}"})
        mlflow.update_current_trace(tags={"everdict.case_id": f"case-{n % 2}"})
        with mlflow.start_span("chat", span_type="LLM") as chat:
            chat.set_attribute("mlflow.chat.tokenUsage", {"input_tokens": 100, "output_tokens": 20})
        root.set_outputs("x" * 5000 + f" Answer <{n}>")
    mlflow.flush_trace_async_logging()

*first, last = range(int(sys.argv[2]), int(sys.argv[3]))
for n in first:
    work(n)
# Where spans cannot be sent one by one, the SDK stores them as an artifact, as older ones always do.
with patch("mlflow.tracing.client.TracingClient.log_spans", side_effect=NotImplementedError):
    work(last)
"""
READ_MLFLOW = """
import json, sys, mlflow

mlflow.set_tracking_uri(sys.argv[1])
traces = mlflow.search_traces(locations=["1"], return_type="list", include_spans=False)
print(json.dumps({
    "places": sorted({it.info.tags.get("mlflow.trace.spansLocation", "") for it in traces}),
    "scores": [[[a.name, a.value, a.rationale] for a in it.info.assessments] for it in traces],
}))
"""
USE_LANGFUSE = """
import json, sys
from langfuse import Langfuse

client = Langfuse(base_url=sys.argv[1], public_key=sys.argv[2], secret_key=sys.argv[3])
assert client.auth_check()
observations, pages, cursor = client.api.observations.get_many, [], None
while not pages or cursor:
    page = observations(is_root_observation=True, fields="io,usage", limit=3, cursor=cursor)
    pages.append([[row.trace_id, row.output, row.usage_details["output"]] for row in page.data])
    cursor = page.meta.cursor
client.create_score(trace_id="t0", name="tone", value=1, data_type="BOOLEAN")
client.flush()
print(json.dumps(pages))
"""


def test_a_pull_from_a_real_mlflow_survives_a_kill_and_leaves_one_score_on_each_trace(
    install, server, tmp_path
):
    async def stall(request):
        await asyncio.Event().wait()

    with real_mlflow(tmp_path) as url:
        source = {"id": "prod", "kind": "mlflow", "endpoint": url}
        store = SimpleNamespace(source=lambda **fields: source | fields)
        pull = {"scope": "checkout-agent", "correlate": "tag", "write_back": True, "concurrency": 1}
        command = ("runschedule", write(tmp_path, pulling(store, server, **pull)), "--json")
        run_sdk(tmp_path, FILL_MLFLOW, url, 0, 7)
        server.script = [verdict()] * 3 + [stall, verdict()]
        process = install.start(*command)
        wait_for(lambda: len(server.requests) == 4)
        process.kill()
        process.wait()
        del server.requests[3]
        first = install.run(*command)
        assert (counts(first), first.json["scorecard"]["cases"]) == ([7, 7, 0, 0], 2)
        assert first.json["pull"]["usage"]["input_tokens"] == 700
        run_sdk(tmp_path, FILL_MLFLOW, url, 7, 9)
        assert counts(install.run(*command)) == [2, 2, 0, 0]
        assert judged(server) == [str(n) for n in range(9)]
        assert all("x" * 5000 in request.text for request in server.requests)
        assert listed_ids(source, window=Window(ago(hours=1), ago(hours=-1))) == sorted(
            key for (key,) in install.query("SELECT trace_id FROM traces_sighting")
        )

        server.script = verdict(False, "Curt.")
        assert (
            install.run(*command, "--workspace", "second-opinion").json["pull"]["write_back"]["written"] == 9
        )
        stored = json.loads(run_sdk(tmp_path, READ_MLFLOW, url))
    assert len(stored["places"]) == 2
    assert stored["scores"] == [[["judge0", False, "Curt."]]] * 9


def test_the_official_sdk_accepts_the_langfuse_stand_in(tmp_path):
    with LangfuseStandIn() as platform:
        platform.add(*(Recorded(f"t{n}", NOON) for n in range(7)))
        platform.troubles = [None, (429, {"Retry-After": "1"})]
        pages = json.loads(run_sdk(tmp_path, USE_LANGFUSE, platform.url, PUBLIC_KEY, SECRET_KEY))
    assert [len(page) for page in pages] == [3, 0, 3, 0, 1]
    assert sorted(row for page in pages for row in page) == [
        [f"t{n}", "It ships today.", 20] for n in range(7)
    ]
    assert platform.scores == [("t0", "tone", True)]

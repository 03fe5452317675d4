import json
from datetime import UTC, datetime, timedelta

from evaluation.traces.trace import Finding, Window
from evaluation.trial import Score
from tests.evaluation.traces.reading import NOON, listing, using
from tests.servers.platforms.langfuse import PUBLIC_KEY, SECRET_KEY, LangfuseStandIn
from tests.servers.platforms.real import needs_platforms, real_mlflow, run_sdk
from tests.servers.platforms.standin import Recorded

pytestmark = needs_platforms

FILL_MLFLOW = """
import sys, mlflow
from unittest.mock import patch

mlflow.set_tracking_uri(sys.argv[1])
mlflow.set_experiment("checkout-agent")

def work(n):
    with mlflow.start_span("agent", span_type="AGENT") as root:
        root.set_inputs({"question": f"Question {n}"})
        mlflow.update_current_trace(tags={"everdict.case_id": f"case-{n}"})
        with mlflow.start_span("chat", span_type="LLM") as chat:
            chat.set_attribute("mlflow.chat.tokenUsage", {"input_tokens": 100, "output_tokens": 20})
        root.set_outputs("x" * 5000 + f" Answer {n}")
    mlflow.flush_trace_async_logging()

for n in range(6):
    work(n)
# Where spans cannot be sent one by one, the SDK stores them as an artifact, as older ones always do.
with patch("mlflow.tracing.client.TracingClient.log_spans", side_effect=NotImplementedError):
    work(6)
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


def test_a_real_mlflow_gives_whole_traces_and_keeps_one_score_on_each(tmp_path):
    async def work(reader):
        reader.page_size = 3
        now = datetime.now(UTC)
        found = await listing(reader, Window(now - timedelta(hours=1), now), "checkout-agent")
        traces = await reader.fetch(found, "everdict.case_id")
        for score in Score(True), Score(False, 0.2, "Curt."):
            assert await reader.write([Finding(it, "", "tone", score, True) for it in found]) == {}
        return traces

    with real_mlflow(tmp_path) as url:
        run_sdk(tmp_path, FILL_MLFLOW, url)
        traces = using({"id": "prod", "kind": "mlflow", "endpoint": url}, work)
        stored = json.loads(run_sdk(tmp_path, READ_MLFLOW, url))
    assert sorted(
        (it.tag, it.task, it.answer.output, it.answer.bill.usage.input_tokens) for it in traces
    ) == [(f"case-{n}", f"Question {n}", "x" * 5000 + f" Answer {n}", 100) for n in range(7)]
    assert len(stored["places"]) == 2
    assert stored["scores"] == [[["tone", False, "Curt."]]] * 7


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

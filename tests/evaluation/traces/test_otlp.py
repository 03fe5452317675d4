import codecs
import json

import pytest

from evaluation.traces.sources.kinds import AnySource
from everdict.errors import Halt
from everdict.specs import parse
from tests.evaluation.traces.reading import NOON, fetched, listed_ids, listing, using
from tests.servers.platforms.otlp import export, spans
from tests.servers.platforms.standin import Recorded

ROOT, TOOL, CHAT = spans(Recorded("a", NOON, task="Où ?"))
WHOLE = export([ROOT, TOOL, CHAT])


def line(document):
    return json.dumps(document, ensure_ascii=False).encode() + b"\n"


def source(path, content=None):
    if content is not None:
        path.write_bytes(content)
    return {"id": "files", "kind": "otlp", "path": str(path)}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(WHOLE, indent=2).encode(),
        codecs.BOM_UTF8 + b"\r\n" + line(WHOLE).replace(b"\n", b"\r\n\r\n"),
        line(WHOLE).rstrip(),
        line(WHOLE) * 2,
        line({"resourceLogs": []}) + line(WHOLE),
        line(WHOLE) + line(export(spans(Recorded("b", NOON))))[:200],
    ],
    ids=["indented", "windows", "no newline", "exported twice", "with logs", "being written"],
)
def test_a_file_as_it_is_really_written_reads_like_a_clean_one(tmp_path, content):
    clean = fetched(source(tmp_path / "clean.jsonl", line(WHOLE)))
    assert clean["a"].task == "Où ?"
    assert fetched(source(tmp_path / "other.json", content)) == clean


@pytest.mark.parametrize("pattern", ["", "*.jsonl", "**/*"])
def test_a_trace_may_cross_files_and_services(tmp_path, pattern):
    (tmp_path / "1.jsonl").write_bytes(line(export([TOOL], "orders")))
    (tmp_path / "2.jsonl").write_bytes(line(export([ROOT, CHAT])) + line(export(spans(Recorded("b", NOON)))))
    traces = fetched(source(tmp_path / pattern), scope="orders")
    assert list(traces) == ["a"]
    assert (traces["a"].finished, len(traces["a"].answer.tool_calls)) == (True, 1)


def test_a_file_that_is_rotated_between_listing_and_fetching_is_found_again(tmp_path):
    (tmp_path / "now.json").write_bytes(line(WHOLE))

    async def work(reader):
        found = await listing(reader)
        (tmp_path / "now.json").rename(tmp_path / "old.json")
        (tmp_path / "now.json").write_bytes(line(export(spans(Recorded("b", NOON)))))
        return await reader.fetch(found)

    assert [trace.task for trace in using(source(tmp_path), work)] == ["Où ?"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (line(WHOLE) + b"{oops\n" + line(WHOLE), "line 2: is not OTLP JSON"),
        (line({"name": "chat", "context": {}}), "line 1: .* no resourceSpans"),
        (line(export([{"spanId": "1"}])), "traceId"),
        (b"\x0a\xff\x00binary", "is not OTLP JSON"),
        (None, "No file matches"),
    ],
)
def test_a_file_that_is_not_otlp_is_named(tmp_path, content, message):
    with pytest.raises(Halt, match=message):
        listed_ids(source(tmp_path / "traces.json", content))


def test_a_malformed_span_costs_only_its_own_trace(tmp_path):
    broken = {**spans(Recorded("b", NOON))[0], "attributes": [7]}
    traces = fetched(source(tmp_path / "traces.json", line(WHOLE) + line(export([broken]))))
    assert (traces["a"].unreadable, "attributes must be" in traces["b"].unreadable) == ("", True)


def test_the_path_is_relative_to_the_project(tmp_path):
    assert parse(AnySource, source("out/*.json")).locate(tmp_path).path == f"{tmp_path}/out/*.json"

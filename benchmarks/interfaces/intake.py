"""What comes in from outside: files of cases, and traces."""

import csv
import io
import json

import openpyxl

from benchmarks.interfaces.service import Feature, Service
from benchmarks.pulls import STAND_INS
from tests.evaluation.traces.pulling import pulling, recent
from tests.servers.platforms.langfuse import SECRET_KEY
from tests.servers.platforms.otlp import OtlpFile

COLUMNS = ("id", "question", "answer", "tags")


def imports(stack, size):
    """cases of four columns"""
    service = Service(stack)
    rows = [(f"c{n}", f"What is {n} plus {n}? Think it over.", 2 * n, "sums, easy") for n in range(size)]
    for kind, content in _files(rows).items():
        (service.folder / f"cases.{kind}").write_bytes(content)
        files = {"file": (f"cases.{kind}", content)}
        yield Feature(
            f"import {kind}",
            lambda kind=kind: service.apply({"datasets": [{"id": f"a-{kind}", "file": f"cases.{kind}"}]}),
            lambda kind=kind, files=files: service.api(f"datasets/b-{kind}/upload", "POST", files=files),
            lambda kind=kind, files=files: service.admin(
                "datasets/-/new/", files=files, id=f"c-{kind}", save="1"
            ),
        )
    if {dataset["size"] for dataset in service.api("datasets").json()["results"]} != {size}:
        raise SystemExit("Cases went missing, so the timing means nothing.")
    yield service.reading("find a case", None, "datasets/a-csv/cases?id=c9", "datasets/a-csv/?q=c9")


def _files(rows):
    text, book, workbook = io.StringIO(), openpyxl.Workbook(write_only=True), io.BytesIO()
    csv.writer(text).writerows([COLUMNS, *rows])
    sheet = book.create_sheet()
    for row in (COLUMNS, *rows):
        sheet.append(row)
    book.save(workbook)
    lines = "\n".join(json.dumps(dict(zip(COLUMNS, row, strict=True))) for row in rows)
    return {"jsonl": lines.encode(), "csv": text.getvalue().encode(), "xlsx": workbook.getvalue()}


def pulls(stack, size):
    """traces, from a stand-in"""
    traces = recent(size)
    for kind in (*STAND_INS, "otlp"):
        service = Service(stack, LANGFUSE_SECRET_KEY=SECRET_KEY)
        store = (
            OtlpFile(service.folder / "otlp.jsonl")
            if kind == "otlp"
            else stack.enter_context(STAND_INS[kind]())
        )
        for start in range(0, size, 200):
            store.add(*traces[start : start + 200])
        project = pulling(store, limit=None)
        project["schedules"] = [project["schedules"][0] | {"name": name} for name in "abc"]
        service.apply(project)
        yield service.firing(f"pull from {kind}", *"abc", done=size)

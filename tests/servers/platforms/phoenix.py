"""Phoenix's REST API, with OpenInference attributes."""

from bisect import bisect_right
from datetime import datetime, timedelta

from tests.servers.platforms.standin import LATENCY, SCOPE, TOKENS_IN, TOKENS_OUT, StandIn


class PhoenixStandIn(StandIn):
    kind = "phoenix"

    def answer(self, method, path, query, body):
        limit = min(int(query.get("limit", 100)), self.page_size)
        match method, path.split("/")[2:]:
            case "GET", ["projects"]:
                return 200, {"data": [{"id": "0", "name": "default"}, {"id": "7", "name": SCOPE}]}
            case "GET", ["projects", "0", _]:
                return 200, {"data": [], "next_cursor": None}
            case "GET", ["projects", "7", "traces"]:
                rows = self.between(*(datetime.fromisoformat(query[it]) for it in ("start_time", "end_time")))
                if "cursor" in query:
                    moment, key = query["cursor"].split()
                    rows = rows[bisect_right(rows, (datetime.fromisoformat(moment), key)) :]
                data = [{"trace_id": key, "start_time": moment.isoformat()} for moment, key in rows[:limit]]
                cursor = "{start_time} {trace_id}".format(**data[-1]) if len(rows) > limit else None
                return 200, {"data": data, "next_cursor": cursor}
            case "GET", ["projects", "7", "spans"]:
                found = [self.traces[key] for key in query.getall("trace_id") if key in self.traces]
                spans, start = [span for it in found for span in _spans(it)], int(query.get("cursor", 0))
                cursor = str(start + limit) if start + limit < len(spans) else None
                return 200, {"data": spans[start : start + limit], "next_cursor": cursor}
            case "POST", ["span_annotations"]:
                return self._annotate(body["data"])
        return 404, {"detail": "Not Found"}

    def _annotate(self, annotations):
        rows = {
            (it["span_id"], it["name"], it["identifier"]): (
                it["span_id"].removesuffix("-root"),
                it["name"],
                it["result"]["label"] == "pass",
            )
            for it in annotations
        }
        if any(trace_id not in self.traces for trace_id, _, _ in rows.values()):
            return 404, {"detail": "Some spans do not exist."}
        self.stored |= rows
        return 200, {"data": []}


def _spans(trace):
    def span(name, kind, parent, start, attributes):
        return {
            "context": {"trace_id": trace.id, "span_id": f"{trace.id}-{name}"},
            "parent_id": parent,
            "name": name,
            "span_kind": kind,
            "start_time": (trace.started + timedelta(seconds=start)).isoformat(),
            "end_time": (trace.started + timedelta(seconds=LATENCY)).isoformat(),
            "attributes": attributes,
        }

    usage = {"llm.token_count.prompt": TOKENS_IN, "llm.token_count.completion": TOKENS_OUT}
    sides = {"input": trace.messages(), "output": [{"role": "assistant", "content": trace.output}]}
    chat = {
        f"llm.{side}_messages.{index}.message.{key}": value
        for side, messages in sides.items()
        for index, message in enumerate(messages)
        for key, value in message.items()
    }
    tags = {f"metadata.{key}": value for key, value in trace.tags.items()}
    root = span("root", "AGENT", None, 0, {"input.value": trace.task, "output.value": trace.output})
    root["attributes"] |= usage | tags
    root |= {"status_code": "ERROR" if trace.error else "OK", "status_message": trace.error}
    parent = root["context"]["span_id"]
    below = [
        span("find_order", "TOOL", parent, 0, {"input.value": '{"order": 7}', "output.value": "packed"}),
        span("chat", "LLM", parent, 1, chat | usage),
    ]
    return [*below, root] if trace.finished else below

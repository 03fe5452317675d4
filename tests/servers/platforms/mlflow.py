"""MLflow 3's tracing API, with its offsets for page tokens, its previews and its refusal of a known id."""

import re
from datetime import UTC, datetime, timedelta

from tests.servers.platforms.protobuf import nanoseconds, pairs
from tests.servers.platforms.standin import LATENCY, SCOPE, TOKENS_IN, TOKENS_OUT, StandIn


class MlflowStandIn(StandIn):
    kind = "mlflow"

    def answer(self, method, path, query, body):
        match method, path.split("/")[4:]:
            case "GET", ["experiments", "search"]:
                names = {"0": "Default", "7": SCOPE}
                return 200, {"experiments": [{"experiment_id": k, "name": v} for k, v in names.items()]}
            case "POST", ["traces", "search"]:
                return 200, self._search(body)
            case "GET", ["traces", "batchGet"]:
                found = [self.traces[key] for key in query.getall("trace_ids") if key in self.traces]
                return 200, {"traces": [{"trace_info": _info(it), "spans": _spans(it)} for it in found]}
            case _, ["traces", trace_id, "assessments", *_] if trace_id in self.traces:
                given = body["assessment"]
                key = given.get("assessment_id", len(self.stored))
                if method == "POST" and key in self.stored:
                    return 500, {"error_code": "INTERNAL_ERROR"}
                self.stored[key] = (trace_id, given["assessment_name"], given["feedback"]["value"])
                return 200, {}
        return 404, {"error_code": "RESOURCE_DOES_NOT_EXIST"}

    def _search(self, body):
        if all(it["mlflow_experiment"]["experiment_id"] != "7" for it in body["locations"]):
            return {}
        bounds = re.fullmatch(r"\S+ >= (\d+) AND \S+ < (\d+)", body["filter"]).groups()
        rows = self.between(
            *(datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(it)) for it in bounds)
        )
        start = int(body["page_token"] or 0)
        stop = start + min(body["max_results"], self.page_size)
        found = {"traces": [_info(self.traces[key]) for _, key in rows[start:stop]]}
        return found | ({"next_page_token": str(stop)} if stop < len(rows) else {})


def _info(trace):
    return {
        "trace_id": trace.id,
        "request_time": trace.started.isoformat(timespec="milliseconds"),
        "state": "IN_PROGRESS" if not trace.finished else "ERROR" if trace.error else "OK",
        "tags": trace.tags,
        "request_preview": trace.task[:1000],
        "response_preview": trace.output[:1000],
    }


def _spans(trace):
    def span(name, kind, parent, start, given, produced, **more):
        attributes = {"mlflow.spanType": kind, "mlflow.spanInputs": given, "mlflow.spanOutputs": produced}
        return {
            "trace_id": trace.id,
            "span_id": f"{trace.id}-{name}",
            "parent_span_id": parent,
            "name": name,
            "start_time_unix_nano": nanoseconds(trace.started, start),
            "end_time_unix_nano": nanoseconds(trace.started, LATENCY),
            "attributes": pairs(attributes | more, "_value"),
        }

    usage = {"mlflow.chat.tokenUsage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}}
    reply = {"choices": [{"message": {"role": "assistant", "content": trace.output}}]}
    root = span("root", "AGENT", None, 0, {"question": trace.task}, trace.output, **usage)
    root["status"] = {"code": f"STATUS_CODE_{'ERROR' if trace.error else 'OK'}", "message": trace.error}
    below = [
        span("find_order", "TOOL", root["span_id"], 0, {"order": 7}, "packed"),
        span("chat", "CHAT_MODEL", root["span_id"], 1, {"messages": trace.messages()}, reply, **usage),
    ]
    return [root, *below] if trace.finished else below

"""Langfuse 4's public API. It lists newest first, and puts an empty page before each further one."""

import json
from base64 import b64decode, b64encode
from bisect import bisect_left
from datetime import UTC, datetime, timedelta

from tests.servers.platforms.standin import LATENCY, SCOPE, TOKENS_IN, TOKENS_OUT, StandIn

PUBLIC_KEY, SECRET_KEY = "pk-lf-stand-in", "sk-lf-stand-in"

_GROUPS = {
    "core": ("id", "traceId", "startTime", "endTime", "projectId", "parentObservationId", "type"),
    "basic": ("name", "level", "statusMessage", "isRootObservation"),
    "io": ("input", "output"),
    "metadata": ("metadata",),
    "model": ("model",),
    "usage": ("usageDetails",),
    "trace_context": ("tags",),
}


class LangfuseStandIn(StandIn):
    kind = "langfuse"

    def __init__(self, page_size=1000):
        super().__init__(page_size)
        self.authorization = f"Basic {b64encode(f'{PUBLIC_KEY}:{SECRET_KEY}'.encode()).decode()}"

    def source(self, **fields):
        return super().source(**{"public_key": PUBLIC_KEY, "api_key_env": "LANGFUSE_SECRET_KEY", **fields})

    def answer(self, method, path, query, body):
        match method, path.removeprefix("/api/public"):
            case "GET", "/projects":
                project = {
                    "id": "7",
                    "name": SCOPE,
                    "organization": {"id": "1", "name": "Shop"},
                    "metadata": {},
                }
                return 200, {"data": [project]}
            case "GET", "/v2/observations" if int(query.get("limit", 50)) <= 1000:
                return 200, self._observations(query)
            case "POST", "/scores":
                known = [score for score in body if score["traceId"] in self.traces]
                for score in known:
                    key = (score.get("id"), score.get("timestamp", len(self.requests)))
                    self.stored[key] = (score["traceId"], score["name"], bool(score["value"]))
                if rejected := len(body) - len(known):
                    errors = [{"message": "Invalid score."}] * rejected
                    return 207, {"accepted": len(known), "rejected": rejected, "errors": errors}
                return 202, {"message": "Accepted"}
        return 404, {"message": "Not found."}

    def _observations(self, query):
        after, empty = json.loads(b64decode(query["cursor"])) if "cursor" in query else (None, False)
        if empty:
            return {"data": [], "meta": {"cursor": _cursor(after, False)}}
        limit = min(int(query.get("limit", 50)), self.page_size)
        rows = self._matching(query, after, limit)
        fields = [name for group in query.get("fields", "core,basic").split(",") for name in _GROUPS[group]]
        data = [{name: row.get(name) for name in (*_GROUPS["core"], *fields)} for row in rows[:limit]]
        return {"data": data, "meta": {"cursor": _cursor(_key(data[-1]), True)} if len(rows) > limit else {}}

    def _matching(self, query, after, limit):
        start = datetime.fromisoformat(query.get("fromStartTime", "2020-01-01T00:00:00Z"))
        end = datetime.fromisoformat(query.get("toStartTime", "9999-01-01T00:00:00Z"))
        if "filter" in query:
            [condition] = json.loads(query["filter"])
            assert (condition["column"], condition["operator"]) == ("traceId", "any of")
            keys = [key for key in condition["value"] if key in self.traces]
        else:
            order = self.between(start, end)
            stop = bisect_left(order, (datetime.fromisoformat(after[0]), after[1])) + 1 if after else None
            keys = [key for _, key in order[:stop][-limit - 2 :]]
        rows = [
            row
            for key in keys
            for row in _rows(self.traces[key])
            if start <= datetime.fromisoformat(row["startTime"]) < end
            and (row["isRootObservation"] or query.get("isRootObservation") != "true")
            and (not after or _key(row) < after)
        ]
        return sorted(rows, key=_key, reverse=True)


def _key(row):
    return [row["startTime"], row["traceId"], row["id"]]


def _cursor(after, empty):
    return b64encode(json.dumps([after, empty]).encode()).decode()


def _rows(trace):
    def stamp(later):
        moment = (trace.started + timedelta(seconds=later)).astimezone(UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def row(name, kind, start, given, produced, **more):
        return {
            "id": f"{trace.id}-{name}",
            "traceId": trace.id,
            "projectId": "7",
            "parentObservationId": f"{trace.id}-root",
            "isRootObservation": False,
            "type": kind,
            "name": name,
            "level": "DEFAULT",
            "startTime": stamp(start),
            "endTime": stamp(LATENCY),
            "input": json.dumps(given),
            "output": produced,
            "tags": [f"{key}:{value}" for key, value in trace.tags.items()],
            **more,
        }

    usage = {"input": TOKENS_IN - 60, "input_cached_tokens": 60, "output": TOKENS_OUT}
    usage["total"] = sum(usage.values())
    root = row("root", "AGENT", 0, {"args": [trace.task], "kwargs": {}}, trace.output, usageDetails=usage)
    root |= {"isRootObservation": True, "parentObservationId": "never-sent"}
    root |= {"level": "ERROR", "statusMessage": trace.error} if trace.error else {}
    root |= {} if trace.finished else {"endTime": None, "output": None}
    return [
        root,
        row("find_order", "TOOL", 0, {"order": 7}, "packed"),
        row("chat", "GENERATION", 1, trace.messages(), trace.output, usageDetails=usage),
    ]

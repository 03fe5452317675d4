"""What the stand-ins for tracing platforms share.

    with MlflowStandIn() as platform:
        platform.add(Recorded("a1", started, task="Hi", output="Hello"))
        ...  # platform.source() is its entry for a project file
    platform.scores

Each recorded trace is an agent's span over a tool's and a model's.
"""

from bisect import bisect_left, insort
from dataclasses import dataclass, field
from datetime import datetime

from aiohttp import web

from tests.servers.mock import Mock

SCOPE = "checkout-agent"
LATENCY, TOKENS_IN, TOKENS_OUT = 2, 100, 20


@dataclass(slots=True)
class Recorded:
    """The root repeats the model's token counts. It is missing until the trace is `finished`."""

    id: str
    started: datetime
    task: str = "Where is my order?"
    output: str = "It ships today."
    error: str = ""
    tags: dict = field(default_factory=dict)
    finished: bool = True

    def messages(self):
        return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": self.task}]


class StandIn(Mock):
    """`troubles` meet the next requests in turn: None, a status with its headers, or "drop", which does
    what was asked and then hangs up. `scores` holds what was written back, as (trace id, name, passed)."""

    kind = ""

    def __init__(self, page_size=1000):
        super().__init__()
        self.page_size = page_size
        self.traces, self.troubles, self.stored = {}, [], {}
        self.authorization = None
        self.refuses_scores = False
        self._order = []

    def add(self, *traces):
        for trace in traces:
            if trace.id not in self.traces:
                insort(self._order, (trace.started, trace.id))
            self.traces[trace.id] = trace

    def delete(self, trace_id):
        self._order.remove((self.traces.pop(trace_id).started, trace_id))

    def between(self, start, end):
        return self._order[bisect_left(self._order, (start, "")) : bisect_left(self._order, (end, ""))]

    def source(self, **fields):
        return {"id": "prod", "kind": self.kind, "endpoint": self.url, **fields}

    @property
    def scores(self):
        return sorted(self.stored.values())

    def answer(self, method, path, query, body):
        """A status and its JSON."""
        raise NotImplementedError

    async def _handle(self, incoming):
        self.requests.append(f"{incoming.method} {incoming.path}")
        body = await incoming.json() if incoming.can_read_body else None
        trouble = self.troubles.pop(0) if self.troubles else None
        if isinstance(trouble, tuple):
            return web.json_response({"message": "Not now."}, status=trouble[0], headers=trouble[1])
        if self.authorization not in (None, incoming.headers.get("Authorization")):
            return web.json_response({"message": "Invalid credentials."}, status=401)
        if self.refuses_scores and incoming.path.endswith(("scores", "annotations", "assessments")):
            return web.json_response({"message": "The key is read-only."}, status=403)
        status, reply = self.answer(incoming.method, incoming.path, incoming.query, body)
        if trouble == "drop":
            incoming.transport.abort()
        return web.json_response(reply, status=status)

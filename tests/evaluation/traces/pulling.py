"""Project files that pull, and traces for them to find."""

from datetime import UTC, datetime, timedelta

from tests.projects import project
from tests.servers.mock import verdict
from tests.servers.platforms.standin import Recorded


def ago(**span):
    moment = datetime.now(UTC) - timedelta(**span)
    return moment.replace(microsecond=0)


def recent(count, prefix="t", **fields):
    """Spread over the last few hours. Each output names its trace."""
    start, step = ago(hours=4), timedelta(milliseconds=10_000_000 // count)
    return [
        Recorded(f"{prefix}{n}", start + n * step, f"Task {prefix}{n}", f"Answer <{prefix}{n}>", **fields)
        for n in range(count)
    ]


def pulling(store, judge=None, source=None, **pull):
    """With `judge`, a server, the source names one judge whose model is there."""
    judged = project(judge.url, judges=1) if judge else {"models": [], "judges": []}
    return {
        "models": judged["models"],
        "judges": judged["judges"],
        "sources": [store.source(judges=[it["id"] for it in judged["judges"]], **source or {})],
        "schedules": [{"name": "nightly", "cron": "0 4 * * *", "pull": {"source": "prod", **pull}}],
    }


def judged_trace(request):
    return request.text.rpartition("Answer <")[2].partition(">")[0]


def judged(judge):
    """The trace of each call that the judge got."""
    return sorted(map(judged_trace, judge.requests))


def failing(*trace_ids):
    return lambda request: verdict(judged_trace(request) not in trace_ids, "Curt.")


def ids(traces):
    return sorted(trace.id for trace in traces)


def counts(result):
    trials = result.json["scorecard"]["trials"]
    return [trials[name] for name in ("planned", "passed", "failed", "errored")]

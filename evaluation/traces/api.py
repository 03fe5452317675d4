"""Probing a source, and promoting a pull's failing traces."""

from evaluation.traces import promotion, section
from evaluation.traces.promotion import Promotion, PromotionSpec
from evaluation.traces.section import Probe
from everdict.api import Call, endpoint, route
from everdict.workspaces.access import Role
from schedules import runs


@endpoint(Role.MEMBER, 200)
def probe_source(call: Call, name: str) -> Probe:
    """Check a source's address, credentials and scope."""
    return section.probe(call.actor, name)


@endpoint(Role.MEMBER, 201)
def promote_traces(call: Call, run_id: str, body: PromotionSpec) -> Promotion:
    """Add a pull's failing traces to a dataset, as a new version."""
    return promotion.promote(call.actor, runs.find(call.workspace, run_id), body)


urlpatterns = [
    route("sources/<name>/probe", post=probe_source),
    route("runs/<run_id>/promote", post=promote_traces),
]

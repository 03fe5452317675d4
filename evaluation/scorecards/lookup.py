"""Finds the scorecard that a user names."""

from contextlib import suppress
from uuid import UUID

from django.db.models import Q

from evaluation.scorecards.models import Scorecard
from everdict.errors import Conflict, NotFound
from everdict.workspaces.models import Workspace


def find(workspace: Workspace, name: str) -> Scorecard:
    """By its id, or else the latest ended scorecard of the schedule with that name or id."""
    scorecards = Scorecard.objects.filter(workspace=workspace).select_related("run", "workspace")
    with suppress(ValueError, Scorecard.DoesNotExist):
        return scorecards.get(run=UUID(name))
    of_schedule = scorecards.filter(
        Q(run__schedule__key=name) | Q(run__schedule__name=name),
        run__schedule__deleted_at=None,
        summary__isnull=False,
    )
    if latest := of_schedule.order_by("-run__created_at").first():
        return latest
    raise NotFound(
        f'"{name}" is neither a scorecard nor a schedule that has one. `everdict runs list` shows the latest.'
    )


def ended(scorecard: Scorecard) -> Scorecard:
    if scorecard.summary is None:
        raise Conflict(f"the scorecard {scorecard} has no result yet. Wait for its run to end, or cancel it.")
    return scorecard

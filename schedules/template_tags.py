"""Template filters, built into every template."""

from django import template

from everdict import wording
from schedules.models import Run

register = template.Library()


@register.filter
def duration(seconds: object) -> str:
    return wording.duration(seconds) if isinstance(seconds, int | float) else "–"


@register.filter
def took(run: Run) -> str:
    return duration(run.started_at and run.finished_at and (run.finished_at - run.started_at).total_seconds())

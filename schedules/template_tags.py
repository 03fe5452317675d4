"""Template filters, built into every template."""

from django import template

from schedules import results
from schedules.models import Run

register = template.Library()


@register.filter
def duration(seconds: object) -> str:
    return results.duration(seconds) if isinstance(seconds, int | float) else "–"


@register.filter
def took(run: Run) -> str:
    return duration(run.started_at and run.finished_at and (run.finished_at - run.started_at).total_seconds())

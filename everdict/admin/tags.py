"""Template tags and filters, built into every template."""

from datetime import datetime
from typing import Any

import msgspec
import yaml
from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.timesince import timesince

from everdict import wording

register = template.Library()

DASH = "–"
MAX_SHOWN = 200_000
_SPELLINGS = {name.lower(): name for name in ("API", "HTTP", "MLflow", "OTLP", "RRULE", "URL", "USD")}
_TONES = {
    "good": (
        "succeeded",
        "passed",
        "improvement",
        "no_change",
        "delivered",
        "fixed",
        "alive",
        "active",
        "recovered",
        "run_recovered",
        "scheduled",
    ),
    "bad": (
        "failed",
        "regression",
        "missed",
        "broke",
        "down",
        "broken",
        "run_failed",
        "run_missed",
        "auto_paused",
    ),
    "warn": (
        "incomplete",
        "errored",
        "not_comparable",
        "paused",
        "flaky",
        "unmeasured",
        "unarmed",
        "budget",
        "stopped",
    ),
    "busy": ("running", "queued", "pending"),
}


@register.simple_tag(takes_context=True)
def guard(context: template.Context) -> str:
    """The hidden fields of every form that posts."""
    values = {
        "csrfmiddlewaretoken": context["csrf_token"],
        "workspace": context["visit"].workspace.name,
        "back": context["request"].get_full_path(),
    }
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', values.items())


@register.simple_tag(takes_context=True)
def button(
    context: template.Context, label: str, route: str, *args: object, style: str = "", confirm: str = ""
) -> str:
    return format_html(
        '<form method="post" action="{}" data-confirm="{}">{}<button class="btn {}">{}</button></form>',
        *(reverse(f"admin:{route}", args=args), confirm, guard(context), style, label),
    )


@register.simple_tag(takes_context=True)
def live(context: template.Context, name: str, active: object = True, seconds: int = 1) -> str:
    """The attributes of an element that fetches itself anew for as long as it is `active`."""
    if not active:
        return format_html('id="{}"', name)
    request = context["request"]
    query = urlencode(request.GET.dict() | {"workspace": context["visit"].workspace.name})
    return format_html(
        'id="{0}" hx-get="{1}?{2}" hx-trigger="every {3}s" hx-select="#{0}" hx-swap="outerHTML"',
        *(name, context["request"].path, query, seconds),
    )


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)


@register.filter
def pill(word: object) -> str:
    tone = next((tone for tone, words in _TONES.items() if word in words), "")
    return format_html('<span class="pill {}">{}</span>', tone, str(word).replace("_", " ")) if word else ""


@register.filter
def percent(rate: object) -> str:
    return f"{rate:.1%}" if isinstance(rate, int | float) else DASH


@register.filter
def points(delta: object) -> str:
    return f"{delta * 100:+.1f}".replace("-", "−") if isinstance(delta, int | float) else DASH


@register.filter
def dollars(usd: object) -> str:
    return wording.dollars(usd) if isinstance(usd, int | float) else "unpriced"


@register.filter
def spelled(word: str) -> str:
    return _SPELLINGS.get(word, word)


@register.filter
def count(number: object) -> str:
    return f"{number:,}" if isinstance(number, int) else DASH


@register.filter
def when(moment: datetime | None) -> str:
    """How long ago or ahead, with the exact time on hover."""
    if not moment:
        return DASH
    now = timezone.now()
    span = timesince(min(moment, now), max(moment, now), depth=1)
    if abs(moment - now).days >= 7:
        words = f"{moment:%d %b}" if abs(moment - now).days < 300 else f"{moment:%d %b %Y}"
    elif span.startswith("0"):
        words = "just now" if moment <= now else "within a minute"
    else:
        words = f"{span} ago" if moment < now else f"in {span}"
    exact = moment.isoformat(timespec="seconds")
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', exact, words)


@register.filter
def excerpt(text: str) -> str:
    rest = len(text) - MAX_SHOWN
    return f"{text[:MAX_SHOWN]}\n… and {rest:,} more characters, which an export has." if rest > 0 else text


@register.filter
def fact(value: Any) -> str:
    """A short list of words goes on one line."""
    words = isinstance(value, list) and all(isinstance(item, str) and " " not in item for item in value)
    return ", ".join(value) if words else as_yaml(value)


@register.filter
def as_yaml(value: Any) -> str:
    if isinstance(value, str):
        return value
    text = yaml.safe_dump(msgspec.to_builtins(value), sort_keys=False, allow_unicode=True, width=100)
    return text.removesuffix("...\n").rstrip("\n")

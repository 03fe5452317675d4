"""The home page. Apps add what needs attention, and their panels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpResponse

from everdict.admin.pages import menu, page, render
from everdict.admin.visits import Visit


@dataclass(frozen=True)
class Concern:
    """Something that needs attention. `severe` ones come first."""

    subject: str
    problem: str
    link: str
    severe: bool = False


@dataclass(frozen=True)
class Panel:
    order: int
    template: str
    context: dict[str, Any] = field(default_factory=dict)


Source = Callable[[Visit], Iterable[Concern | Panel]]

_sources: list[Source] = []


def on_home(source: Source) -> Source:
    _sources.append(source)
    return source


menu("", 0, "Home", "home", "index")


@page("", "index")
def home(visit: Visit) -> HttpResponse:
    parts = [part for source in _sources for part in source(visit)]
    concerns = sorted((part for part in parts if isinstance(part, Concern)), key=lambda one: not one.severe)
    panels = sorted((part for part in parts if isinstance(part, Panel)), key=lambda panel: panel.order)
    return render(visit, "everdict/home.html", "Home", concerns=concerns, panels=panels)

"""The site: its menu, who may enter, and what every page is told."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, reverse
from unfold.sites import UnfoldAdminSite

from everdict.admin.signin import SignInForm
from everdict.admin.visits import visit_of
from everdict.workspaces.access import Role

GROUPS = ("", "Results", "Catalog", "Agents", "Workspace")

# Alpine, which Unfold is built on, evaluates its attributes. Nothing may be loaded from elsewhere.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class MenuItem:
    """`icon` names a Material Symbol, and `route` a page."""

    group: str
    order: int
    title: str
    icon: str
    route: str
    role: Role = Role.VIEWER


class Site(UnfoldAdminSite):
    """No model of django-celery-beat is registered here, so no page can bypass a schedule or run a task."""

    login_form = SignInForm
    final_catch_all_view = False

    def __init__(self) -> None:
        super().__init__()
        self.menu: list[MenuItem] = []
        self.pages: list[URLPattern] = []

    def get_urls(self) -> list[Any]:
        return [*self.pages, *(url for url in super().get_urls() if getattr(url, "name", "") not in _UNUSED)]

    def has_permission(self, request: HttpRequest) -> bool:
        return visit_of(request) is not None

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        def confined(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            response: HttpResponseBase = view(request, *args, **kwargs)
            response["Content-Security-Policy"] = POLICY
            return response

        return super().admin_view(confined, cacheable)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"visit": visit_of(request)}

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        visit = visit_of(request)
        allowed = [item for item in self.menu if visit and visit.actor.role >= item.role]
        allowed.sort(key=lambda item: (GROUPS.index(item.group), item.order))
        return [
            {"title": group, "items": [_link(item, request.path) for item in items]}
            for group, items in groupby(allowed, key=lambda item: item.group)
        ]


_UNUSED = ("index", "view_on_site")


def _link(item: MenuItem, current: str) -> dict[str, Any]:
    link = reverse(f"admin:{item.route}")
    active = current == link if item.route == "index" else current.startswith(link)
    return {"title": item.title, "icon": item.icon, "link": link, "active": active, "has_permission": True}


site = Site()

"""Declares pages and buttons. Both take a `Visit`, and turn a refusal into words on the screen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django import shortcuts
from django.contrib import messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from everdict.admin.site import MenuItem, site
from everdict.admin.visits import Visit, follow_workspace, visit_of
from everdict.errors import Invalid, NotFound, Outage, Refusal
from everdict.workspaces.access import Role

M = TypeVar("M", bound=Model)
View = TypeVar("View", bound=Callable[..., Any])


@dataclass(frozen=True)
class Done:
    """What a form or button did. The browser goes on to `to`, or else back to where it was."""

    message: str
    to: str = ""


def url(route: str, *args: object) -> str:
    return reverse(f"admin:{route}", args=args)


def menu(group: str, order: int, title: str, icon: str, route: str, role: Role = Role.VIEWER) -> None:
    site.menu.append(MenuItem(group, order, title, icon, route, role))


def render(visit: Visit, template: str, title: str, /, **context: Any) -> HttpResponse:
    context = site.each_context(visit.request) | {"title": title, **context}
    return shortcuts.render(visit.request, template, context)


def page(pattern: str, route: str, role: Role = Role.VIEWER) -> Callable[[View], View]:
    """A function from a `Visit` to a response or a `Done`. Operations check roles again themselves."""

    def register(view: View) -> View:
        site.pages.append(path(pattern, site.admin_view(_served(view, role)), name=route))
        return view

    return register


def action(pattern: str, route: str, role: Role = Role.MEMBER) -> Callable[[View], View]:
    """What a button posts to. If the change is not possible, the page that it was on says why."""

    def register(view: View) -> View:
        def attempt(visit: Visit, **arguments: Any) -> Any:
            try:
                return view(visit, **arguments)
            except (Refusal, Outage) as error:
                if isinstance(error, Refusal) and error.status in (403, 404):
                    raise
                messages.error(visit.request, sentence(error))
                return _back(visit)

        site.pages.append(path(pattern, site.admin_view(require_POST(_served(attempt, role))), name=route))
        return view

    return register


def one(rows: QuerySet[M], **filters: Any) -> M:
    """`rows` must be limited to the visit's workspace already."""
    if (row := rows.filter(**filters).first()) is None:
        raise NotFound(f"this workspace has no such {rows.model._meta.verbose_name}.")
    return row


def sentence(error: object) -> str:
    text = str(error)
    return text if getattr(error, "field", "") else text[:1].upper() + text[1:]


def _served(view: Callable[..., Any], role: Role) -> Callable[..., HttpResponseBase]:
    def serve(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        visit = visit_of(request)
        assert visit
        try:
            visit = follow_workspace(visit)
            visit.actor.require(max(role, Role.MEMBER) if visit.posted else role)
            if "\0" in request.path:
                raise Invalid("the address holds a NUL character.")
            result: HttpResponseBase | Done = view(visit, **arguments)
        except Refusal as refusal:
            title = {403: "Not allowed", 404: "Not found"}.get(refusal.status, "Not possible")
            refused = render(visit, "everdict/refusal.html", title, cause=sentence(refusal))
            refused.status_code = refusal.status
            return refused
        if not isinstance(result, Done):
            return result
        if result.message:
            messages.success(request, result.message)
        if result.to and "HX-Request" in request.headers:
            return HttpResponse(headers={"HX-Redirect": result.to})
        return HttpResponseRedirect(result.to) if result.to else _back(visit)

    return serve


def _back(visit: Visit) -> HttpResponseRedirect:
    target = visit.asked("back")
    return HttpResponseRedirect(target if url_has_allowed_host_and_scheme(target, None) else url("index"))

"""One request to the admin: who makes it, and in which workspace."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from everdict.api import no_auth
from everdict.errors import NotFound
from everdict.workspaces.access import Actor, Role, open_workspace
from everdict.workspaces.models import Membership, Workspace

PER_PAGE = 50


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    actor: Actor
    workspaces: list[Workspace]

    @property
    def workspace(self) -> Workspace:
        return self.actor.workspace

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @property
    def may_edit(self) -> bool:
        return self.actor.role >= Role.MEMBER

    @property
    def may_manage(self) -> bool:
        return self.actor.role >= Role.ADMIN

    def asked(self, name: str, default: str = "") -> str:
        """A value from the form or the address."""
        return (self.request.POST.get(name) or self.request.GET.get(name) or default).replace("\0", "")

    def paged(self, rows: Any, per_page: int = PER_PAGE) -> Page[Any]:
        return Paginator(rows, per_page).get_page(self.request.GET.get("page"))


def roles_of(request: HttpRequest, user: Any) -> dict[Workspace, Role]:
    if user.is_active and not user.is_superuser:
        memberships = Membership.objects.filter(user=user).select_related("workspace").order_by("pk")
        return {membership.workspace: Role(membership.role) for membership in memberships}
    if not user.is_active and not request.META.get(no_auth.MARK):
        return {}
    workspaces = list(Workspace.objects.order_by("pk")) or [open_workspace("default")]
    return dict.fromkeys(workspaces, Role.OPERATOR if user.is_active else Role.ADMIN)


def visit_of(request: HttpRequest) -> Visit | None:
    """None for a stranger. The workspace is the one used last."""
    if "everdict.visit" not in request.META:
        roles = roles_of(request, request.user)
        last = request.session.get("workspace")
        current = next((one for one in roles if one.name == last), next(iter(roles), None))
        request.META["everdict.visit"] = current and Visit(request, Actor(current, roles[current]), [*roles])
    visit: Visit | None = request.META["everdict.visit"]
    return visit


def follow_workspace(visit: Visit) -> Visit:
    """Every form names its workspace, so that switching in one tab never redirects another's changes."""
    request, name = visit.request, visit.asked("workspace", visit.workspace.name)
    if name == visit.workspace.name:
        return visit
    for workspace, role in roles_of(request, request.user).items():
        if workspace.name == name:
            if visit.posted or "HX-Request" not in request.headers:
                request.session["workspace"] = name
            moved = request.META["everdict.visit"] = Visit(request, Actor(workspace, role), visit.workspaces)
            return moved
    raise NotFound(f'you belong to no workspace "{name}". Ask one of its admins to add you.')

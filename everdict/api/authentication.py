"""Finds out who is calling. `request.auth` becomes their `Actor`."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from everdict.api import no_auth
from everdict.errors import Forbidden
from everdict.specs import plain
from everdict.workspaces import access, keys
from everdict.workspaces.access import Actor, Role

TENANT = "x-everdict-tenant"


class Key(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Actor] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if (actor := keys.actor_of(token.strip())) is None:
            raise AuthenticationFailed("The key is unknown or revoked. `everdict apikey create` makes one.")
        if _tenant(request) not in ("", actor.workspace.name):
            raise Forbidden(f"the key is not for the workspace that {TENANT} names. Use that one's key.")
        return AnonymousUser(), actor

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Login(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Actor] | None:
        found = super().authenticate(request)
        return found and (found[0], access.actor_for(found[0], _tenant(request)))

    def enforce_csrf(self, request: Any) -> None:
        # Given DRF's request, the check would parse the body before the endpoint has set its limits.
        super().enforce_csrf(request._request)


class Nobody(BaseAuthentication):
    """Under `serve --no-auth`, any caller is an admin of the workspace that they name, even a new one."""

    def authenticate(self, request: Request) -> tuple[Any, Actor] | None:
        if not request.META.get(no_auth.MARK):
            return None
        return AnonymousUser(), Actor(access.open_workspace(_tenant(request) or "default"), Role.ADMIN)


def _tenant(request: Request) -> str:
    # WSGI hands headers over as Latin-1, and clients send UTF-8.
    name: str = plain(request.headers.get(TENANT, "").encode("latin-1").decode(errors="replace"))
    return name

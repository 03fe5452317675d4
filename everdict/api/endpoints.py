"""Plain functions as DRF views. Their annotations check the request and make the schema."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints

from django.http import HttpResponseBase
from django.urls import URLPattern, path
from msgspec import Meta
from rest_framework.exceptions import NotAuthenticated
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from everdict import specs
from everdict.api import wire
from everdict.errors import within
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace

IdempotencyKey: Any = Annotated[str, Meta(max_length=255)]


@dataclass(frozen=True)
class Call:
    request: Request

    @property
    def actor(self) -> Actor:
        if not isinstance(self.request.auth, Actor):
            raise NotAuthenticated(
                "Send `Authorization: Bearer KEY`, or sign in at /admin/. Make a key with `everdict apikey`."
            )
        return self.request.auth

    @property
    def workspace(self) -> Workspace:
        return self.actor.workspace

    @property
    def idempotency_key(self) -> str:
        with within("Idempotency-Key"):
            key: str = specs.parse(IdempotencyKey, self.request.headers.get("Idempotency-Key", ""))
        return key


class Reply(Response):
    """For an endpoint that chooses among its statuses."""


@dataclass(frozen=True, eq=False)
class Endpoint:
    function: Callable[..., Any]
    role: Role | None
    statuses: tuple[int, ...]
    body: Any
    query: Any
    takes: Any
    gives: Any
    media_type: str
    parser: type[BaseParser]

    def answer(self, request: Request, arguments: dict[str, Any]) -> HttpResponseBase:
        call = Call(request)
        if self.role is not None:
            call.actor.require(self.role)
        arguments = specs.plain(arguments)
        if self.query:
            arguments["query"] = wire.read_query(self.query, request)
        request.parsers = [self.parser()]
        if self.body:
            arguments["body"] = specs.parse(self.body, wire.read_body(request))
        result = self.function(call, **arguments)
        return result if isinstance(result, HttpResponseBase) else Reply(result, self.statuses[0])


def endpoint(
    role: Role | None,
    *statuses: int,
    takes: Any = None,
    gives: Any = None,
    media_type: str = "application/json",
    parser: type[BaseParser] = wire.JsonParser,
) -> Callable[[Callable[..., Any]], Endpoint]:
    """Declare `function(call, *path parts, body, query)`, which returns JSON values or a Django response.

    `role` is the least that may call it, and the first of `statuses` is the usual one. `body` and `query`
    are optional, and are parsed into the types that they are annotated with. `takes` and `gives` name the
    types for the schema where the annotations say less. The docstring describes the endpoint to users.
    """

    def declare(function: Callable[..., Any]) -> Endpoint:
        hints = get_type_hints(function, include_extras=True)
        body, query = hints.get("body"), hints.get("query")
        opaque = isinstance(hints["return"], type) and issubclass(hints["return"], HttpResponseBase)
        shapes = (takes or body, gives or (Any if opaque else hints["return"]))
        return Endpoint(function, role, statuses or (200,), body, query, *shapes, media_type, parser)

    return declare


class View(APIView):
    endpoints: dict[str, Endpoint]

    def answer(self, request: Request, **arguments: Any) -> HttpResponseBase:
        method = "get" if request.method == "HEAD" else str(request.method).lower()
        return self.endpoints[method].answer(request, arguments)


def route(pattern: str, **endpoints: Endpoint) -> URLPattern:
    """For example `route("runs/<run_id>", get=show_run)`."""
    members = {"endpoints": endpoints, "http_method_names": [*endpoints, "head"]}
    view: type[View] = type("View", (View,), members | dict.fromkeys(endpoints, View.answer))
    return path(pattern, view.as_view())

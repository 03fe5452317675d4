"""The OpenAPI schema. drf-spectacular lays it out, and msgspec describes the types."""

import inspect
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec
from django.urls import get_resolver
from drf_spectacular import openapi
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from everdict.api.authentication import TENANT
from everdict.api.endpoints import Endpoint, View
from everdict.api.failures import Failure

_REFERENCE = "#/components/schemas/{name}"

Schema = dict[str, Any]


class Described(NamedTuple):
    takes: Schema
    gives: Schema
    query: Schema
    failure: Schema


def endpoints() -> Iterator[tuple[str, str, Endpoint]]:
    """Each endpoint, after its pattern and method."""
    for entry in get_resolver().url_patterns:
        view = getattr(entry.callback, "cls", None)
        for method, found in getattr(view, "endpoints", {}).items():
            yield str(entry.pattern), method, found


@cache
def _describe() -> tuple[dict[Endpoint, Described], Schema]:
    """All types at once, so that two of the same name get different names."""
    found = [endpoint for _, _, endpoint in endpoints()]
    types = [kind for each in found for kind in (each.takes, each.gives, each.query, Failure)]
    schemas, components = msgspec.json.schema_components(types, ref_template=_REFERENCE)
    return {each: Described(*schemas[4 * at : 4 * at + 4]) for at, each in enumerate(found)}, components


def add_components(result: Schema, **context: object) -> Schema:
    """A postprocessing hook of drf-spectacular."""
    result["components"]["schemas"] = _describe()[1]
    result["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return result


class AutoSchema(openapi.AutoSchema):
    @property
    def endpoint(self) -> Endpoint:
        assert isinstance(self.view, View)
        return self.view.endpoints[self.method.lower()]

    @property
    def described(self) -> Described:
        return _describe()[0][self.endpoint]

    def get_operation_id(self) -> str:
        return "_".join([self.method.lower(), *self.path.replace("{", "").replace("}", "").split("/")[1:]])

    def get_summary(self) -> str:
        return (inspect.getdoc(self.endpoint.function) or "").partition("\n")[0]

    def get_description(self) -> str:  # type: ignore[override]
        role = self.endpoint.role
        more = (inspect.getdoc(self.endpoint.function) or "").partition("\n")[2]
        return f"{more}\n\n{f'Least role: {role.name.lower()}.' if role else 'Needs no key.'}".strip()

    def get_auth(self) -> list[Schema]:
        return [{"key": []}] if self.endpoint.role else []

    def get_override_parameters(self) -> list[Any]:
        headers = {TENANT: "The workspace. With a key, it must be the key's own."}
        if 202 in self.endpoint.statuses:
            headers["Idempotency-Key"] = "Where the call makes a new run, the same key gives that run again."
        query = _describe()[1].get(self.described.query.get("$ref", "").rpartition("/")[2], {})
        return [
            *(OpenApiParameter(name, str, "path") for name in re.findall(r"{(\w+)}", self.path)),
            *(OpenApiParameter(name, str, "header", description=text) for name, text in headers.items()),
            *(
                OpenApiParameter(name, _without_null(schema), required=name in query["required"])
                for name, schema in query.get("properties", {}).items()
            ),
        ]

    def _get_request_body(self, direction: str = "request") -> Schema | None:
        content = {self.endpoint.parser.media_type: {"schema": self.described.takes}}
        return {"content": content, "required": True} if self.endpoint.takes else None

    def get_response_serializers(self) -> Any:
        endpoint, described = self.endpoint, self.described
        gives = described.gives or {"description": "Any value."}
        replies: dict[Any, Any] = {
            (status, endpoint.media_type): None if status == 204 else OpenApiResponse(gives, "Done.")
            for status in endpoint.statuses
        }
        return replies | {"default": OpenApiResponse(described.failure, "Refused or failed.")}


def _without_null(schema: Schema) -> Schema:
    """A query has no null: the parameter is left out instead."""
    members = [member for member in schema.get("anyOf", ()) if member != {"type": "null"}]
    return members[0] if len(members) == 1 else schema

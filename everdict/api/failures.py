"""Every failure has one shape."""

import json
import logging
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults
from msgspec import Struct
from msgspec.structs import asdict
from rest_framework.exceptions import APIException

from everdict.errors import Outage, Refusal

log = logging.getLogger(__name__)

_CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    415: "unsupported_media_type",
    500: "internal",
    502: "outage",
    503: "unavailable",
}


class Failure(Struct):
    """`fields` gives the problem with each field that is at fault."""

    code: str
    message: str
    fields: dict[str, str]


def failure(status: int, message: str, fields: dict[str, str] | None = None, code: str = "") -> HttpResponse:
    # A message may quote text that is not valid Unicode, which only `json` can write.
    body = json.dumps(asdict(Failure(code or _CODES[status], message, fields or {}))) + "\n"
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return HttpResponse(body, "application/json", status, headers=headers)


def handle(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """DRF's exception handler. What it leaves is logged by Django, and answered by `server_error`."""
    match error:
        case Refusal():
            fields = {error.field: error.message} if error.field else {}
            return failure(error.status, str(error), fields, error.code)
        case APIException():
            return failure(error.status_code, str(error.detail))
        case SuspiciousOperation():
            return failure(400, str(error))
        case Outage():
            return failure(502, str(error))
        case OperationalError() | InterfaceError():
            log.warning("The database could not be used: %s", error)
            return failure(503, "The database cannot be used just now. Try again shortly.")
    return None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return failure(
        400, "The request is malformed or too large, or its Host is not in EVERDICT_ALLOWED_HOSTS."
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/admin/"):
        return defaults.page_not_found(request, exception)
    return failure(404, "There is no such path. Paths have no trailing slash, and /docs lists them.")


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/admin/"):
        return defaults.server_error(request)
    return failure(500, "The server failed. Its log has the cause.")

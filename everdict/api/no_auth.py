"""`serve --no-auth`: no key is asked of programs on this machine, but web pages are kept out."""

from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port

from everdict.api.failures import failure
from everdict.loopback import is_loopback

MARK = "everdict.no_auth"  # No header can arrive under this name.


def without_keys(application: WSGIApplication) -> WSGIApplication:
    def marked(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return application(environ | {MARK: True}, start_response)

    return marked


def guard(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware. Any site that the user visits can make their browser call a loopback address."""

    def guarded(request: HttpRequest) -> HttpResponse:
        if request.META.get(MARK) and not _is_local(request):
            return failure(
                403, "Under --no-auth, use localhost or 127.0.0.1, and not from another site's page."
            )
        return get_response(request)

    return guarded


def _is_local(request: HttpRequest) -> bool:
    host, headers = request.get_host(), request.headers
    own = f"{request.scheme}://{host}"
    # Following a link, as from an alert, shows the other site nothing.
    visit = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    return (
        is_loopback(request.META.get("REMOTE_ADDR", ""))
        and is_loopback(split_domain_port(host)[0])
        and headers.get("Origin", own) == own
        and (visit or headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin"))
    )

import socket
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model

from everdict import command
from everdict.errors import Invalid
from everdict.loopback import is_loopback
from everdict.workspaces.models import ApiKey
from schedules import serving


class Command(command.Command):
    help = "Run the web server, the clock and the workers in one process."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="(default: %(default)s)")
        parser.add_argument(
            "--port", type=int, default=8787, help="0 picks a free one (default: %(default)s)"
        )
        parser.add_argument("--no-auth", action="store_true", help="ask for no key; on loopback only")
        only = parser.add_mutually_exclusive_group()
        only.add_argument("--no-port", action="store_true", help="run the clock and the workers only")
        only.add_argument("--web-only", action="store_true", help="run no clock and no workers")

    def run(self, **options: Any) -> int:
        if options["no_auth"] and not is_loopback(options["host"]):
            raise Invalid(
                f"would let anyone who reaches {options['host']} in. Use 127.0.0.1, or keys.", "--no-auth"
            )
        self.operator()
        service = serving.Service()
        with ExitStack() as parts:
            lines = ["Everdict's clock and workers are running."]
            if not options["no_port"]:
                from everdict.api import no_auth
                from everdict.wsgi import application

                listener = serving.listen(options["host"], options["port"])
                served = no_auth.without_keys(application) if options["no_auth"] else application
                parts.enter_context(service.web(served, listener))
                lines = list(_welcome(listener, keys=not options["no_auth"]))
            if not options["web_only"]:
                parts.enter_context(service.worker())
                parts.enter_context(service.clock())
                serving.wait_until_present()
            service.open.set()
            self.say("\n".join(lines))
            self.stdout.flush()
            asked = service.wait()
            self.warn(f"Stopping. Calls in flight have up to {settings.DRAIN_SECONDS:g} s to finish.")
        return 0 if asked else 3


def _welcome(listener: socket.socket, *, keys: bool) -> Iterator[str]:
    host, port, *_ = listener.getsockname()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    yield f"Everdict is serving at {url}"
    if not get_user_model().objects.exists():
        yield f"To sign in at {url}/admin/, first run: everdict createsuperuser"
    if not keys:
        yield "The API asks for no key: any program on this machine can act as a workspace's admin."
    elif not ApiKey.objects.exists():
        yield "To call the API, get a key with: everdict apikey create"

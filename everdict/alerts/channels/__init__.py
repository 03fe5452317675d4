"""The ways that a notice reaches people. Each raises `Outage` if it does not."""

import re
from urllib.parse import urlsplit

from everdict.alerts.channels import services, webhook
from everdict.alerts.channels.notice import Notice
from everdict.alerts.spec import is_http
from everdict.errors import Invalid

# People paste these as they get them, and neither service accepts a webhook body of our shape.
_CHAT_HOOK = re.compile(r"https://(hooks\.slack\.com/services|discord(app)?\.com/api/webhooks)/")


def check(url: str, *, heartbeat: bool = False) -> None:
    """The messages never repeat the address."""
    if heartbeat and not is_http(url):
        raise Invalid("must start with http:// or https:// for a heartbeat.")
    if not _is_webhook(url):
        services.connect(url)
        return
    try:
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        usable = False
    if not usable:
        raise Invalid("has a malformed host or port, or a space. Check it.")


def send(url: str, signing_key: str, notice: Notice) -> None:
    if _is_webhook(url):
        webhook.post(url, signing_key, notice)
    else:
        services.notify(url, notice)


def _is_webhook(url: str) -> bool:
    return is_http(url) and not _CHAT_HOOK.match(url)

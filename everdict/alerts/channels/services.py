"""Slack, mail and all the other services that Apprise reaches from one URL."""

import logging
import re
from typing import TYPE_CHECKING

from everdict.alerts.channels.notice import SEND_SECONDS, Notice
from everdict.errors import Invalid, Outage

if TYPE_CHECKING:
    from apprise import Apprise

MAX_TITLE = 200

# These act on the host itself, which no workspace may do.
_ON_HOST = frozenset(
    ("blink1", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "swiftdialog", "syslog", "windows")
)
_TONES = {
    "regression": "failure",
    "run_failed": "failure",
    "recovered": "success",
    "run_recovered": "success",
}
_MENTION = re.compile(r"(?<!\w)@(?=[\w&!])")


def connect(url: str) -> "Apprise":
    import apprise

    scheme = url.partition("://")[0].strip().lower()
    if scheme in _ON_HOST:
        raise Invalid(f"uses {scheme}://, which reaches into the host. Use a webhook instead.")
    # Both log addresses, and with them tokens.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).propagate = False
    asset = apprise.AppriseAsset(
        allow_path=[],
        app_id="Everdict",
        app_desc="Everdict",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,
        pgp_autogen=False,
        pem_autogen=False,
    )
    sender = apprise.Apprise(asset=asset)
    # In a list, the text is one URL. On its own, it would be split into several.
    if not re.fullmatch("[a-z0-9]+", scheme) or not sender.add([url]):
        raise Invalid(
            "is neither an http(s) address nor an Apprise URL, such as slack://A/B/C, that names no file."
        )
    return sender


def notify(url: str, notice: Notice) -> None:
    # Messages quote agents, who must not be able to page a whole channel.
    title, _, rest = _MENTION.sub("@\N{ZERO WIDTH SPACE}", notice.message).partition("\n")
    if len(title) > MAX_TITLE:
        title, rest = f"Everdict: {notice.kind.replace('_', ' ')}", f"{title}\n{rest}"
    body = "\n\n".join(filter(None, (rest.strip(), notice.data["link"]))) or title
    tone = _TONES.get(notice.kind, "info" if notice.kind in ("report", "test") else "warning")
    with connect(url).notify(
        body, title, tone, body_format="text", timeout=SEND_SECONDS, log_level=logging.WARNING
    ) as result:
        if not result:
            raise Outage(" ".join(entry.message for entry in result.logs()) or "Apprise could not send it.")

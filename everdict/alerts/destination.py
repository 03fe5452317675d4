"""An alert's address and signing key, as they are at the moment of sending."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from everdict.alerts import channels
from everdict.alerts.channels import webhook
from everdict.alerts.channels.notice import Declined, Notice
from everdict.alerts.models import Alert
from everdict.alerts.section import ALERTS
from everdict.alerts.spec import masked
from everdict.errors import Outage, Refusal
from everdict.workspaces import vault
from everdict.workspaces.keyring import Keyring


def signing_key(alert: Alert) -> str:
    if name := ALERTS.spec(alert).signing_secret:
        return vault.reveal(alert.workspace, name)
    return vault.decrypt(alert.encrypted_signing_key, f'the signing key of the alert "{alert}"')


def send(alert: Alert, notice: Notice) -> Outage | None:
    """What went wrong, in words that hold no part of the address but its start."""
    return _reach(alert, lambda url: channels.send(url, signing_key(alert), notice))


def ping(alert: Alert) -> Outage | None:
    return _reach(alert, webhook.ping)


def _reach(alert: Alert, use: Callable[[str], None]) -> Outage | None:
    spec, keyring = ALERTS.spec(alert), Keyring(alert.workspace)
    try:
        if spec.url_secret:
            url = keyring.secret(spec.url_secret).strip()
        elif spec.url_env:
            url = keyring.env(spec.url_env).strip()
        else:
            url = vault.decrypt(alert.encrypted_url, f'the address of the alert "{alert}"')
        # Receivers like to quote the path that they were called with.
        for part in re.split("[/?&=:@#]", url):
            if part not in masked(url):
                keyring.remember(part)
                keyring.remember(unquote(part))
        channels.check(url, heartbeat=bool(spec.heartbeat))
        use(url)
    except Refusal as refusal:
        return Outage(f"The address {refusal}")
    except Outage as error:
        return (Declined if isinstance(error, Declined) else Outage)(keyring.scrub(str(error))[:1000])
    return None

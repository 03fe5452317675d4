"""The `alerts` section."""

import base64
import secrets
from pathlib import Path
from typing import Any

import msgspec
from django.utils import timezone

from everdict.alerts import channels
from everdict.alerts.models import Alert, Delivery
from everdict.alerts.spec import HIDDEN, AlertSpec, masked
from everdict.errors import Halt, Invalid, within
from everdict.workspaces import vault
from everdict.workspaces.access import Actor, Role, role_for
from everdict.workspaces.entries import EntrySection
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import Origin, Saved


class Alerts(EntrySection[AlertSpec, Alert]):
    name = "alerts"
    noun = "alert"
    order = 10
    model = Alert
    spec_type = AlertSpec

    def role(self, spec: AlertSpec) -> Role:
        return role_for(host=spec.url_env, secrets=True)

    def check(self, workspace: Workspace, spec: AlertSpec) -> None:
        for field in ("url_secret", "signing_secret"):
            if name := getattr(spec, field):
                with within(field):
                    vault.check_exists(workspace, [name])

    def locate(self, actor: Actor, spec: AlertSpec, folder: Path | None) -> AlertSpec:
        """Only a new address is checked, since that can mean loading all of Apprise."""
        before = self.rows(actor.workspace).filter(name=spec.id).first()
        known = _opened(before.encrypted_url) if before else ""
        # An address that comes back as it was shown, from a form or a PATCH, stands for the stored one.
        url = known if known and spec.url == masked(known) else spec.url.strip()
        if url and (url != known or spec.heartbeat):
            with within("url"):
                if url.endswith(HIDDEN):
                    raise Invalid("is only the start of an address. Give all of it.")
                channels.check(url, heartbeat=bool(spec.heartbeat))
        return msgspec.structs.replace(spec, url=url)

    def store(self, actor: Actor, spec: AlertSpec, origin: Origin) -> Saved[Alert]:
        before = self.rows(actor.workspace).filter(name=spec.id).first()
        url, known = spec.url, _opened(before.encrypted_url) if before else ""
        if before and url != known:
            origin.check_may_change(f'the alert "{spec.id}"', before.project, same=False)
        saved = super().store(actor, msgspec.structs.replace(spec, url=url and masked(url)), origin)
        row = saved.row
        signing_key = _opened(row.encrypted_signing_key)
        if saved.change == "unchanged" and url == known and signing_key:
            return saved
        row.encrypted_url = url and vault.encrypt(url)
        if not signing_key:
            key = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
            row.encrypted_signing_key = vault.encrypt(key)
        row.next_beat_at, row.beat_error = timezone.now() if spec.heartbeat else None, ""
        row.save()
        # What waited for the old address is tried at the new one straight away.
        waiting = row.deliveries.filter(status=Delivery.Status.PENDING)
        if spec.heartbeat:
            waiting.update(status=Delivery.Status.FAILED, error="The alert became a heartbeat.")
        waiting.update(due_at=None)
        return Saved(row, "changed" if before else "created")

    def show(self, row: Alert) -> dict[str, Any]:
        return super().show(row) | ({"heartbeat_error": row.beat_error or None} if row.next_beat_at else {})


def _opened(encrypted: str) -> str:
    """Empty if the installation's key has changed, so that defining the alert again mends it."""
    try:
        return encrypted and vault.decrypt(encrypted, "")
    except Halt:
        return ""


ALERTS = Alerts()

"""Plain HTTP: webhooks that are signed as Standard Webhooks describes, and heartbeats."""

import asyncio
from datetime import UTC, datetime
from typing import Any

import msgspec

from everdict.alerts.channels.notice import SEND_SECONDS, Declined, Notice
from everdict.errors import Outage
from everdict.outbound import Endpoint, Http

QUICK_ATTEMPTS = 3


def post(url: str, signing_key: str, notice: Notice) -> None:
    from standardwebhooks import Webhook
    from standardwebhooks.webhooks import EmptyWebhookSecretError

    body, now = msgspec.json.encode(notice), datetime.now(UTC)
    try:
        signature = Webhook(signing_key.strip()).sign(notice.id, now, body)
    except (ValueError, EmptyWebhookSecretError):
        raise Outage("The signing secret must be whsec_ followed by base64. Set it again.") from None
    headers = {
        "Content-Type": "application/json",
        "webhook-id": notice.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }
    asyncio.run(_call("POST", url, data=body, headers=headers))


def ping(url: str) -> None:
    asyncio.run(_call("GET", url))


async def _call(method: str, url: str, **request: Any) -> None:
    """A blip is ridden out here. Any longer outage is the outbox's to wait for."""
    http = Http()
    endpoint = Endpoint(http, url, timeout=SEND_SECONDS, attempts=QUICK_ATTEMPTS, max_bytes=2**20)
    try:
        async with asyncio.timeout(SEND_SECONDS):
            response = await endpoint.send(method, **request)
    except TimeoutError:
        raise Outage(f"{endpoint.server} did not take it within {SEND_SECONDS:g} s.") from None
    finally:
        await http.close()
    if not response.ok:
        raise (Declined if response.status in (400, 413, 422) else Outage)(endpoint.explain(response))

from datetime import UTC, datetime

from everdict.spend.models import Charge

MAY = datetime(2026, 5, 13, 12, tzinfo=UTC)


def charge(workspace, usd, at=MAY, **columns):
    defaults = {"purpose": "judge", "spender": "tone", "model": "gpt-4o", "input_tokens": 10}
    return Charge.objects.create(workspace=workspace, usd=usd, at=at, **defaults | columns)

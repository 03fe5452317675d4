"""The tool `get_current_time`."""

from typing import Annotated

import msgspec

from chores.tools.tool import Reach, Tool, described
from everdict.specs import Spec
from schedules.recurrence.zones import zone_named


class Zone(Spec):
    timezone: Annotated[str, described("An IANA zone, such as Asia/Seoul", max_length=100)] = "UTC"


async def _now(zone: Zone, reach: Reach) -> str:
    now = reach.now().astimezone(zone_named(zone.timezone))
    told = {"time": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}", "timezone": str(now.tzinfo)}
    return msgspec.json.encode(told).decode()


GET_CURRENT_TIME = Tool("get_current_time", "Get the current date and time.", Zone, _now, read_only=True)

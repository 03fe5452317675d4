"""/usage."""

from datetime import date

from msgspec import field

from everdict.api import Call, endpoint, route
from everdict.specs import Spec
from everdict.spend.breakdown import Breakdown, break_down
from everdict.workspaces.access import Role


class Days(Spec):
    first: date | None = field(default=None, name="from")
    last: date | None = field(default=None, name="to")


@endpoint(Role.VIEWER)
def show_usage(call: Call, query: Days) -> Breakdown:
    """Show spend by day, schedule, model, agent and judge. By default over the budget's period."""
    return break_down(call.workspace, query.first, query.last)


urlpatterns = [route("usage", get=show_usage)]

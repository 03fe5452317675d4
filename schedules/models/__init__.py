from schedules.models.presence import Presence
from schedules.models.run import ACTIVE, Chunk, Lease, Run, Status, Trigger
from schedules.models.schedule import Schedule

__all__ = ["ACTIVE", "Chunk", "Lease", "Presence", "Run", "Schedule", "Status", "Trigger"]

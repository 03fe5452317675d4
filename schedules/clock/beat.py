"""The django-celery-beat scheduler that is Everdict's clock."""

import time
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.module_loading import import_string
from django_celery_beat.models import PeriodicTask
from django_celery_beat.schedulers import DatabaseScheduler

from schedules import duties, periodic, presence, sweeper
from schedules.clock import firing
from schedules.models import Schedule
from schedules.repeating import Repeater, surviving

TICK = timedelta(seconds=0.5)
SWEEP_SECONDS = 0.5
STOCK_SECONDS = 5.0


class Clock(DatabaseScheduler):
    """Finds due schedules with an indexed query. The stock scheduler reloads every row after each edit."""

    # The stock producer waits for an absent broker without end, which would stop the clock.
    producer = None  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._name = presence.own_name(presence.Part.CLOCK)
        self._repeaters: list[Repeater] = []
        self._report_at = self._stock_at = 0.0
        super().__init__(*args, **kwargs)  # type: ignore[no-untyped-call]

    def setup_schedule(self) -> None:
        """Makes no query, since an error here would end a clock that starts while the database is away."""
        # Whatever waits on the broker or on an app has its own thread, and so cannot make a fire late.
        self._sweeper = Repeater("The sweeper", sweeper.sweep, SWEEP_SECONDS)
        self._repeaters = [self._sweeper]
        self._repeaters += [
            Repeater(path, import_string(path), every) for path, every in duties.FREQUENT.items()
        ]

    def enabled_models_qs(self) -> QuerySet[PeriodicTask]:
        rows: QuerySet[PeriodicTask] = super().enabled_models_qs()  # type: ignore[no-untyped-call]
        return rows.exclude(task=periodic.TASK)

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Gives how long to sleep."""
        pause = 1.0
        with surviving("The clock"):
            pause = self._fire_due()
            if time.monotonic() >= self._report_at:
                presence.report(presence.Part.CLOCK, self._name)
                self._report_at = time.monotonic() + presence.REPORT_SECONDS
            if time.monotonic() >= self._stock_at:
                self._stock_at = time.monotonic() + STOCK_SECONDS
                if self._schedule is None:
                    self._add_housekeeping()
                self._stock_at = time.monotonic() + min(super().tick(*args, **kwargs), STOCK_SECONDS)
        return pause

    def close(self) -> None:
        for repeater in self._repeaters:
            repeater.stop()
        with surviving("The clock"):
            presence.leave(self._name)
            super().close()

    def _add_housekeeping(self) -> None:
        for task, every in duties.HOUSEKEEPING.items():
            self.Entry.from_entry(task, app=self.app, task=task, schedule=every)
        self._schedule = self.all_as_schedule()  # type: ignore[no-untyped-call]

    def _fire_due(self) -> float:
        """Goes by the database's time, so that all clocks agree."""
        due = Schedule.objects.filter(next_fire_at__lte=Now()).order_by("next_fire_at")
        if now := due.values_list(Now(), flat=True).first():
            firing.fire_due(now)
            self._sweeper.hurry()
            return 0.05  # What is still due is locked by another clock or by an edit.
        soon = Schedule.objects.filter(next_fire_at__range=(Now() - TICK, Now() + TICK)).order_by(
            "next_fire_at"
        )
        if times := soon.values_list("next_fire_at", Now()).first():
            return float((times[0] - times[1]).total_seconds())
        return TICK.total_seconds()

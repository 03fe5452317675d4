"""Schedules, runs and the queue. Upper apps describe their own kinds of work through `kinds`."""

from schedules.admin import form, overview, runs, schedules, spend  # noqa: F401

from django.db import models

from everdict.workspaces.models import Entry, Owned
from schedules.models import Run


class View(Entry):
    pass


class Report(Owned):
    """Users know it by its run's id. It is written up when that run ends, from the two checkpoints here."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="report")
    view = models.CharField(max_length=100)
    title = models.CharField(max_length=200)
    headline = models.TextField(blank=True)
    narrative = models.TextField(blank=True, help_text="The model's own words.")
    figures = models.JSONField()
    markdown = models.TextField(blank=True)
    html = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.title

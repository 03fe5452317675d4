from django.db import models

from evaluation.scorecards.models import Scorecard


class Dropping(models.Model):
    """A scorecard that says its outputs are dropped while some are still stored."""

    scorecard = models.OneToOneField(Scorecard, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return str(self.scorecard)

from django.db import models


class Kind(models.TextChoices):
    REGRESSION = "regression"
    RECOVERED = "recovered"
    RUN_FAILED = "run_failed"
    RUN_RECOVERED = "run_recovered"
    RUN_MISSED = "run_missed"
    AUTO_PAUSED = "auto_paused"
    BUDGET = "budget"
    REPORT = "report"
    RUNAWAY = "runaway"

from django.db import models


class SignInAttempt(models.Model):
    """An attempt that has not succeeded. The name is a digest: people type passwords there by mistake."""

    name = models.CharField(max_length=64)
    address = models.CharField(max_length=100)
    at = models.DateTimeField(auto_now_add=True, db_index=True)

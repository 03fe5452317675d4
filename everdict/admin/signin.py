"""Signing in, with a limit on guesses that holds across all web processes."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.crypto import salted_hmac
from unfold.forms import AuthenticationForm

from everdict.admin.models import SignInAttempt
from everdict.admin.visits import roles_of

WINDOW = timedelta(minutes=10)
PER_NAME_AND_ADDRESS = 5
PER_NAME = 25
PER_ADDRESS = 100


class SignInForm(AuthenticationForm):
    error_messages = {"invalid_login": "The username or the password is wrong."}

    def clean(self) -> dict[str, Any]:
        assert self.request
        name = salted_hmac("sign-in", self.cleaned_data.get("username", "").casefold()).hexdigest()
        address = self.request.META.get("REMOTE_ADDR", "")[:100]
        attempts = SignInAttempt.objects
        attempts.filter(at__lt=timezone.now() - WINDOW).delete()
        # Stored before it is counted, so that guesses sent together cannot all slip under the limit.
        attempt = attempts.create(name=name, address=address)
        own = attempts.filter(name=name, address=address)
        if (
            own.count() > PER_NAME_AND_ADDRESS
            or attempts.filter(name=name).count() > PER_NAME
            or attempts.filter(address=address).count() > PER_ADDRESS
        ):
            attempt.delete()
            raise ValidationError(f"Too many attempts. Try again in {WINDOW.seconds // 60} minutes.")
        cleaned = super().clean()
        if self.get_user():
            own.delete()
        return cleaned

    def confirm_login_allowed(self, user: AbstractBaseUser) -> None:
        assert self.request
        if not roles_of(self.request, user):
            raise ValidationError("This account belongs to no workspace. Ask an admin to add it to one.")

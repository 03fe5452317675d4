"""Cleans what is about to be stored of secrets, and of the characters that databases refuse."""

import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

# Anything shorter turns up in honest output by chance, and replacing it there would falsify results.
MIN_SECRET_LENGTH = 8

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Redactor:
    def __init__(self) -> None:
        self._secrets: list[str] = []
        self._signs = [b"\\u0000"]

    def remember(self, secret: str) -> str:
        if len(secret.strip()) >= MIN_SECRET_LENGTH and secret.strip() not in self._secrets:
            self._secrets = sorted([*self._secrets, secret.strip()], key=len, reverse=True)
            self._signs.append(msgspec.json.encode(secret.strip())[1:-1])
        return secret

    def scrub(self, value: T) -> T:
        """Takes text, JSON values and structs. One scan of the encoded value clears nearly all of them."""
        try:
            encoded = msgspec.json.encode(value)
            if not any(map(encoded.__contains__, self._signs)):
                return value
        except UnicodeEncodeError:
            pass
        cleaned: T = msgspec.convert(self._clean(msgspec.to_builtins(value)), type(value))
        return cleaned

    def _clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._clean(key): self._clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._clean(item) for item in value]
        if not isinstance(value, str):
            return value
        for secret in self._secrets:
            value = value.replace(secret, "[secret]")
        return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)

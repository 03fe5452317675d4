"""Hides the parts of a definition where users put credentials that belong in a secret."""

from typing import Any

from everdict.workspaces.access import Actor, Role

HIDDEN = "[hidden]"


def masked(actor: Actor, shown: dict[str, Any]) -> dict[str, Any]:
    """Below the admin role, without header and variable values or the query of an address."""
    return shown if actor.role >= Role.ADMIN else _masked(shown)


def _masked(shown: dict[str, Any]) -> dict[str, Any]:
    return {key: _mask(key, value) for key, value in shown.items()}


def _mask(key: str, value: object) -> object:
    if key == "graders" and isinstance(value, list):
        return [_masked(grader) for grader in value]
    if key == "config" and isinstance(value, dict):
        return _masked(value)
    if key in ("headers", "env") and isinstance(value, dict):
        return {name: HIDDEN if isinstance(item, str) else item for name, item in value.items()}
    if key in ("url", "base_url", "endpoint") and isinstance(value, str) and "?" in value:
        return f"{value.partition('?')[0]}?{HIDDEN}"
    return value

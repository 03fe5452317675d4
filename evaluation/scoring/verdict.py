"""Finds the verdict in a judge's reply, and refuses to guess at one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from evaluation.trial import Score

MAX_OBJECTS = 200

_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(r'\{\s*"')
_WRAPPING = re.compile(r"\s*(```\w*\s*)?")
_THINKING = re.compile(r"\s*<think>.*?(</think>|\Z)", re.DOTALL)


class Unreadable(Exception):
    pass


def read_verdict(reply: str, threshold: float | None, prompt: str, cut_off: bool = False) -> Score:
    if thinking := _THINKING.match(reply):
        reply = reply[thinking.end() :]
    found = list(_objects(reply))
    if not (len(found) == 1 and _stands_alone(reply, *found[0][1:])):
        if cut_off:
            raise Unreadable("it was cut off by the token limit. Raise that in the judge's parameters")
        if not found:
            raise Unreadable("the reply holds no complete JSON object")
        # Amid prose, an object that the judge was shown may be a quotation of the agent's own "verdict".
        shown = _squeezed(prompt)
        found = [each for each in found if _squeezed(reply[each[1] : each[2]]) not in shown]
        if not found:
            raise Unreadable("the reply only quotes the material")
    key = "pass" if threshold is None else "score"
    scores = [_score(fields, threshold) for fields, _, _ in found if key in fields]
    if not scores:
        raise Unreadable(f'it has no "{key}"')
    if len({score.passed for score in scores}) > 1:
        raise Unreadable("the reply holds verdicts that disagree")
    return scores[-1]


def _objects(text: str) -> Iterator[tuple[dict[str, Any], int, int]]:
    """The outermost JSON objects in `text`, each with its start and end."""
    end = 0
    for _ in range(MAX_OBJECTS):
        if not (opening := _OPENING.search(text, end)):
            return
        try:
            fields, end = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            end = max(error.pos, opening.end())
        except (ValueError, RecursionError):
            raise Unreadable("its JSON is too deep or has too long a number") from None
        else:
            yield fields, opening.start(), end
    raise Unreadable(f"the reply holds {MAX_OBJECTS} or more JSON objects")


def _stands_alone(reply: str, start: int, end: int) -> bool:
    return bool(_WRAPPING.fullmatch(reply, 0, start) and _WRAPPING.fullmatch(reply, end))


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\", "").split())


def _score(fields: dict[str, Any], threshold: float | None) -> Score:
    value = _fraction(fields.get("score"))
    # JSON escapes can spell half a surrogate pair, which no database stores.
    reason = str(fields.get("reason") or "").encode(errors="replace").decode()
    if threshold is not None:
        if value is None:
            raise Unreadable('its "score" is not a number from 0 to 1')
        return Score(value >= threshold, value, reason)
    said = str(fields["pass"]).lower()
    if said not in ("true", "false"):
        raise Unreadable('its "pass" is neither true nor false')
    return Score(said == "true", value, reason)


def _fraction(written: object) -> float | None:
    try:
        value = float(str(written))
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None

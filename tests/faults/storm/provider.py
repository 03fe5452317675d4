"""The agent, the model and the alert receiver that a storm's work calls."""

import asyncio
import uuid

from tests.servers.mock import Raw, Say, verdict

KINDS = ("scorecard", "pull", "report", "chore", "message")
CALL_SECONDS = 0.6
CALL_USD = (80 * 2 + 20 * 10) / 1e6


class Provider:
    """A `Mock` script. `moods` holds the troubles of the moment: fail, stall or throttle.

    It counts the calls that it has `accepted`, and keeps the kinds of work that it has `stalled`.
    """

    def __init__(self, effects):
        self.effects = effects
        self.moods = []
        self.accepted = 0
        self.events, self.stalled = set(), set()

    async def __call__(self, request):
        if request.path == "/hook":
            self.events.add(request.json["id"])
            return Raw(200)
        if "fail" in self.moods:
            return Raw(503, "The provider is out.")
        if "throttle" in self.moods:
            return Raw(429, "The provider is out.", {"Retry-After": "1"})
        self.accepted += 1
        await asyncio.sleep(CALL_SECONDS)
        while "stall" in self.moods:
            self.stalled.add(_kind(request))
            await asyncio.sleep(0.05)
        return self._answer(request)

    def _answer(self, request):
        if request.path == "/run":
            return request.text
        if "tools" not in request.json:
            return "Nothing moved." if _kind(request) == "report" else verdict()
        if request.json["messages"][-1]["role"] == "tool":
            return "Done."
        if _kind(request) == "message":
            return Say(calls=[("get_current_time", {})])
        # Each call of the tool leaves a mark of its own, so a repeated one shows.
        command = f"echo {uuid.uuid4().hex} >> {self.effects}; sleep {CALL_SECONDS}"
        return Say(calls=[("shell", {"command": command})])


def _kind(request):
    if request.path == "/run":
        return "scorecard"
    if "tools" in request.json:
        return "chore" if b"Leave a mark." in request.body else "message"
    if b"The rubric of" in request.body:
        return "pull" if b"Where is my order?" in request.body else "scorecard"
    return "report"

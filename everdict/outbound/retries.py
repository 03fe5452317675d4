"""Whether a failed call is made again, and after how long."""

import random
from time import monotonic

from everdict.errors import Halt, Outage
from everdict.outbound.pace import Health, Pace
from everdict.outbound.responses import Response, TooSlow, Unreachable

MAX_RETRY_AFTER = 120
MAX_THROTTLED_ATTEMPTS = 20

# In units of the first back-off. Throttling gets longer, because providers count limits by the minute.
DOWN_AFTER, DOWN_AFTER_THROTTLING, SHUN_FOR = 80, 360, 20


class Retries:
    """One call's budget. Each method takes a failure and returns the pause, or raises `Outage`."""

    def __init__(self, pace: Pace, health: Health, attempts: int, backoff: float) -> None:
        self._pace, self._health, self._attempts, self._unit = pace, health, attempts, backoff
        self._answers_seen = pace.answers
        self._made = self._spent = 0

    def unanswered(self, sent_at: float, error: Unreachable | TooSlow, cause: str) -> float:
        # A stalled attempt is long and may have been billed, so it uses up most of the budget.
        self._spent += 3 if isinstance(error, TooSlow) else 1
        self._record(sent_at, cause, DOWN_AFTER, slow=isinstance(error, TooSlow) or error.slow)
        return self._backoff()

    def turned_away(self, sent_at: float, response: Response, cause: str) -> float:
        asked = response.retry_after()
        if asked and asked > MAX_RETRY_AFTER:
            raise (Halt if response.status == 429 else Outage)(f"Try again in {asked:,.0f} s. {cause}")
        if response.header("X-Should-Retry") == "false":
            raise Outage(cause)
        if response.status != 429 and asked is None:
            self._spent += 1
            self._record(sent_at, cause, DOWN_AFTER, slow=False)
            return self._backoff()
        # While others get through, being throttled is only queueing.
        if self._pace.answers == self._answers_seen or self._made >= MAX_THROTTLED_ATTEMPTS:
            self._spent += 1
        self._answers_seen = self._pace.answers
        self._pace.throttle(sent_at, monotonic(), 2 * self._backoff() if asked is None else asked)
        self._record(sent_at, cause, DOWN_AFTER_THROTTLING, slow=True)
        return 0.0

    def _record(self, sent_at: float, cause: str, patience: int, slow: bool) -> None:
        """Note a failure, and give up if it is time to.

        While a server is down each call gets one attempt, so none fails that would have worked. Where
        even that attempt is `slow`, calls are not sent at all for a while.
        """
        self._made += 1
        shun = SHUN_FOR * self._unit if slow else 0.0
        self._health.failed(sent_at, monotonic(), cause, patience * self._unit, shun)
        if self._spent >= self._attempts or self._health.down or self._attempts == 1:
            raise Outage(f"Gave up after {self._made} attempts. {cause}" if self._made > 1 else cause)

    def _backoff(self) -> float:
        return self._unit * 2.0 ** max(self._spent - 1, 0) * random.uniform(0.6, 1)

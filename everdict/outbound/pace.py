"""What a process remembers about a server: how fast to call it, and whether it is worth calling."""

import math
import threading
import time

FIRST_GAP = 0.02
WIDEST_GAP = 1.0
RECOVERY = 0.9
OVERSLEEP = 0.005
MEMORY = 150.0
FAILURES_WHEN_DOWN = 20


class Pace:
    """Hands out turns to all who share a limit, on whichever thread they run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next = -math.inf
        self._gap = 0.0
        self._throttled_at = -math.inf
        self.answers = 0
        self._answers_when_throttled = 0

    @property
    def limits(self) -> bool:
        """Whether a throttle still has any effect."""
        return bool(self._gap) or time.monotonic() < self._next

    def claim(self, now: float, gap: float = 0.0) -> float:
        """Take the next turn and return 0, or return how long it is until then."""
        with self._lock:
            if now < self._next:
                return self._next - now
            if gap := max(gap, self._gap):
                self._next = max(self._next, now - OVERSLEEP) + gap
            return 0.0

    def throttle(self, sent_at: float, now: float, pause: float) -> None:
        """Stop everyone for `pause`. If the last pause did not do, also space out the calls after it."""
        with self._lock:
            self._next = max(self._next, now + pause)
            # Calls that were in flight together are refused together, which is one signal and not many.
            if sent_at < self._throttled_at:
                return
            if self.answers > self._answers_when_throttled and now - self._throttled_at < MEMORY:
                self._gap = min(max(2 * self._gap, FIRST_GAP), WIDEST_GAP)
            self._throttled_at, self._answers_when_throttled = now, self.answers

    def answered(self) -> None:
        self.answers += 1
        if self._gap:
            self._gap = self._gap * RECOVERY if self._gap > FIRST_GAP / 20 else 0.0


class Health:
    """The failures since a server last answered anyone."""

    def __init__(self) -> None:
        self.down = False
        self.cause = ""
        self.shunned_until = -math.inf
        self._failures = 0
        self._first = self._last = -math.inf

    def failed(self, sent_at: float, now: float, cause: str, patience: float, shun: float) -> None:
        """The server is down once it has failed for `patience`. It then gets no calls for `shun`."""
        if not self._failures or sent_at - self._last > MEMORY:
            self._failures, self._first = 0, now
        self._failures += 1
        self._last, self.cause = now, cause
        self.down = self._failures >= FAILURES_WHEN_DOWN and now - self._first >= patience
        self.shunned_until = now + shun if self.down else -math.inf

    def answered(self) -> None:
        self._failures, self.down, self.shunned_until = 0, False, -math.inf

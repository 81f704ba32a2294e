"""Keeps the status of one advisor or policy, and logs what a person must know."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterable

import attrs

from ..domain.advisor.plan import Correction, Verdict
from ..domain.frozen import Json
from ..domain.model.exchange import Reply
from ..domain.model.health import HISTORY, RequestOutcome, health_flags
from ..domain.model.status import Status, bump

log = logging.getLogger("warcoach")


class Monitor:
    """Safe to use from any thread. *counters* names any counts besides the usual ones.

    The status's last input, reply, corrections and plan change together, when a request ends.
    """

    def __init__(self, name: str, *, enabled: bool, counters: Iterable[str] = ()) -> None:
        self._name = name
        # Never held while logging: a slow handler on one thread must not hold up a tick.
        self._lock = threading.Lock()
        self._history: deque[RequestOutcome] = deque(maxlen=HISTORY)
        self._logged_flags: set[str] = set()
        self._unanswered: str | None = None
        self.status = Status(
            state="waiting" if enabled else "off", counters=dict.fromkeys(counters, 0)
        )

    def asked(self, view: str) -> None:
        with self._lock:
            self._unanswered = view
            status = self.status
            # The first input has no older reply to be mistaken for its own.
            shown = status.last_input if status.ok + status.failed else view
            self.status = attrs.evolve(status, asked=status.asked + 1, last_input=shown)

    def succeeded(self, reply: Reply, plan: Json, corrections: Iterable[Correction] = ()) -> None:
        alive = reply.completion is not None and not reply.completion.cached
        if alive and self.status.state == "down":
            log.info("%s: the model is back.", self._name)
        with self._lock:
            status = self._answered(reply, plan, corrections)
            if alive:
                status = attrs.evolve(status, state="ok", last_success=time.time())
            self.status = attrs.evolve(status, ok=status.ok + 1)

    def failed(
        self,
        reason: str,
        reply: Reply | None = None,
        corrections: Iterable[Correction] = (),
        *,
        down: bool = True,
    ) -> None:
        """Count a failure. With *down* false, usable advice is still in force."""
        if down and self.status.state != "down":
            log.warning("%s: the model is down, and the rules play on: %s", self._name, reason)
        with self._lock:
            status = self._answered(reply or Reply(), None, corrections)
            self.status = attrs.evolve(
                status,
                state="down" if down else status.state,
                failed=status.failed + 1,
                last_failure=reason,
            )

    def _answered(self, reply: Reply, plan: Json, corrections: Iterable[Correction]) -> Status:
        view, self._unanswered = self._unanswered, None
        status = self.status.with_reply(reply).with_corrections(corrections)
        return attrs.evolve(status, last_input=view, plan=plan)

    def count(self, counter: str) -> None:
        with self._lock:
            self.status = attrs.evolve(self.status, counters=bump(self.status.counters, counter))

    def judged(self, verdict: Verdict) -> None:
        with self._lock:
            self.status = self.status.with_verdict(verdict)
            # After a failed request, the plan in force is an earlier one.
            for index in reversed(range(len(self._history) if verdict.adopted else 0)):
                if self._history[index].advice:
                    self._history[index] = attrs.evolve(self._history[index], adopted=True)
                    break

    def reviewed(self, episode: RequestOutcome) -> None:
        """Add a finished request to the history from which the health flags come."""
        with self._lock:
            self._history.append(episode)
            flags = health_flags(list(self._history))
            self.status = attrs.evolve(self.status, flags=flags)
        if self.status.state != "down":
            for flag in sorted(flags.keys() - self._logged_flags):
                self._logged_flags.add(flag)
                log.warning(
                    "%s: advice is %s: %s.", self._name, flag.replace("_", " "), flags[flag]
                )

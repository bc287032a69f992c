"""The calls into renderers that have not returned: who must wait for them, and for how long."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from statecast.errors import StatecastError
from statecast.render.contract import Renderer
from statecast.service.crew import Crew

log = logging.getLogger(__name__)

MOST_CALLS = 64  # Into one renderer at once. A thread cannot be killed, so each that hangs stays.

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Claim:
    """What a call uses."""

    name: str  # The renderers of one name differ in their look, and may share a model.
    renderer: Renderer
    is_exclusive: bool

    def shares_with(self, other: "Claim") -> bool:
        return self.name == other.name or self.renderer is other.renderer


@dataclass(eq=False)
class _Call:
    claims: tuple[Claim, ...]
    since: float
    on_end: Callable[[BaseException], None] | None  # None once it has been given up.


class Calls:
    def __init__(self, crew: Crew, timeout: float) -> None:
        self._crew, self._timeout = crew, timeout
        self._calls: list[_Call] = []

    def __len__(self) -> int:
        return len(self._calls)

    @property
    def are_awaited(self) -> bool:
        return any(call.on_end for call in self._calls)

    def admit(self, claims: tuple[Claim, ...]) -> bool:
        """Whether a call with these claims may be made now."""
        for claim in claims:
            rivals = [
                held.is_exclusive and call.on_end is not None
                for call in self._calls
                for held in call.claims
                if held.shares_with(claim)
            ]
            if len(rivals) >= MOST_CALLS or (claim.is_exclusive and any(rivals)):
                return False
        return True

    def make(
        self,
        claims: tuple[Claim, ...],
        work: Callable[[], T],
        on_end: Callable[[T | BaseException], None],
    ) -> None:
        """`on_end` is given, once, what `work` returned or raised, or why it was given up."""
        call = _Call(claims, self._crew.clock, on_end)
        self._calls.append(call)
        outcome: T | BaseException
        try:
            with self._crew.calling():
                outcome = work()
        except (Exception, SystemExit) as error:  # A renderer is anybody's code.
            outcome = error
        finally:
            self._calls.remove(call)
        if call.on_end:
            on_end(outcome)

    def give_up_overdue(self) -> None:
        for call in self._calls:
            if call.on_end and 0 < self._timeout < self._crew.clock - call.since:
                on_end, call.on_end = call.on_end, None
                reason = f"it has not answered for {self._timeout:g} s, which is --hang-timeout"
                on_end(StatecastError(reason))
                if not self.admit(call.claims):
                    log.error("%r has hung too often: restart the service", call.claims[0].name)

    def abandon(self) -> None:
        for call in self._calls:
            call.on_end = None

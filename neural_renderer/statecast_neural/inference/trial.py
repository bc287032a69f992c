"""An engine is on trial: it serves only while it works and agrees with the reference back end."""

import logging
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from statecast_neural.inference.engines import EngineError, why_unused

_log = logging.getLogger("statecast.tensorrt")

Answer = TypeVar("Answer")


class Trial(Generic[Answer]):
    def __init__(
        self, name: str, difference: Callable[[Answer, Answer], float], tolerance: float
    ) -> None:
        """`difference` is given the engine's answer, then the reference's."""
        self._name, self._difference, self._tolerance = name, difference, tolerance
        self._passed: set[Hashable] = set()
        self.fault = why_unused()  # Why the reference serves. None while the engine does.
        self.worst = 0.0  # The largest difference so far.

    def answer(
        self, case: Hashable, engine: Callable[[], Answer], reference: Callable[[], Answer]
    ) -> Answer:
        """The first answer in each `case`, such as a size, is compared."""
        if self.fault is not None:
            return reference()
        expected = None if case in self._passed else reference()
        try:
            answer = engine()
            if expected is not None:
                self._judge(self._difference(answer, expected))
                self._passed.add(case)
            return answer
        except Exception as error:  # Exporters and TensorRT raise errors of every class.
            self.fault = (str(error).strip() or type(error).__name__).splitlines()[0]
            _log.warning("%s runs without TensorRT: %s", self._name, self.fault)
        return reference() if expected is None else expected

    def _judge(self, difference: float) -> None:
        self.worst = max(self.worst, difference)
        if not difference <= self._tolerance:  # NaN fails too.
            raise EngineError(
                f"its answer differs from the reference's by {difference:.2g}, "
                f"and {self._tolerance:.2g} is allowed"
            )

"""Quantiles of durations, in memory that does not grow with their number."""

from collections import Counter


class Tally:
    """It keeps five significant digits."""

    def __init__(self) -> None:
        self.counts: Counter[float] = Counter()

    def __len__(self) -> int:
        return self.counts.total()

    def add(self, seconds: float) -> None:
        self.counts[float(f"{seconds:.5g}")] += 1

    def quantile(self, share: float) -> float:
        """0 if it is empty."""
        left = share * len(self)
        for value in sorted(self.counts):
            if (left := left - self.counts[value]) <= 0:
                return value
        return 0.0

    def milliseconds(self) -> dict[str, float] | None:
        shares = {"median_ms": 0.5, "p95_ms": 0.95, "worst_ms": 1.0}
        figures = {name: round(1000 * self.quantile(share), 1) for name, share in shares.items()}
        return {"count": len(self), **figures} if self.counts else None

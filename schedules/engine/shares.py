"""Divides a run's concurrency among the workers on it."""

from collections.abc import Mapping


def fair_shares(concurrency: int, wanted: Mapping[int, int]) -> dict[int, int]:
    """Equal parts, except that what one worker cannot fill goes to the others."""
    shares = {}
    left = concurrency
    for position, worker in enumerate(sorted(wanted, key=lambda worker: (wanted[worker], worker))):
        shares[worker] = min(wanted[worker], left // (len(wanted) - position))
        left -= shares[worker]
    return shares

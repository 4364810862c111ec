"""Time one of our calls against its peers, on the same data and for the same answer."""

import time
import tracemalloc
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Call = Callable[[], ArrayLike]

PEER_DIGITS = 6  # a peer counts only if it is within 1e-6 of the reference
SECONDS_PER_CALL = 0.3
HEADINGS = ["Case", "Ours, ms", "Fastest peer", "Peer, ms", "Ratio"]
HEADINGS += ["Our digits", "Peer's digits", "Our MB", "Peer's MB"]
SUMMARY = ["Call", "Cases at 2× or more", "Slower than a peer", "Median ratio", "Range"]


@dataclass(frozen=True)
class Case:
    """One problem. Each call fits from scratch and returns an array shaped like `reference`.

    List a peer once for each setting worth trying; the fastest that is accurate enough counts.
    """

    name: str
    ours: Call
    peers: dict[str, Call]
    reference: ArrayLike


@dataclass(frozen=True)
class Timing:
    seconds: float
    digits: float


def digits(found: ArrayLike, reference: ArrayLike) -> float:
    """Count correct digits: the largest error, relative to the reference's largest entry."""
    right = np.asarray(reference)
    error = np.abs(np.asarray(found) - right).max() / np.abs(right).max()
    return float(-np.log10(max(error, 1e-16))) if np.isfinite(error) else 0.0


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best_time(call: Callable[[], object]) -> float:
    """Return the least time of at least three runs."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS_PER_CALL:
        times.append(seconds(call))
    return min(times)


def peak_megabytes(call: Call) -> float:
    """Return the most that Python and NumPy held at once. LAPACK's workspace is not seen."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def accurate_peers(case: Case) -> dict[str, Timing]:
    """Time the peers that reach the reference. One far behind the leader gets few runs."""
    timings: dict[str, Timing] = {}
    for name, call in case.peers.items():
        start = time.perf_counter()
        try:
            kept = digits(call(), case.reference)
        except np.linalg.LinAlgError:
            continue
        first = time.perf_counter() - start
        if kept >= PEER_DIGITS:
            leader = min((timing.seconds for timing in timings.values()), default=np.inf)
            warm = first if first > 2 * leader + 1 else seconds(call)
            timings[name] = Timing(warm if warm > 2 * leader else best_time(call), kept)
    return timings


def compare(case: Case) -> list[str]:
    """Return the case's row of the table. A ratio above 1 means that we are faster."""
    kept = digits(case.ours(), case.reference)
    if kept < PEER_DIGITS:
        raise RuntimeError(f"{case.name}: our answer and the reference disagree.")
    ours = best_time(case.ours)
    row = [case.name, f"{ours * 1e3:.2f}", "none within 1e-6", "-", "-", f"{kept:.1f}", "-"]
    row += [f"{peak_megabytes(case.ours):.1f}", "-"]
    with warnings.catch_warnings(action="ignore"):  # peers are judged by their answers
        if peers := accurate_peers(case):
            name = min(peers, key=lambda name: peers[name].seconds)
            peer = peers[name]
            row[2:5] = name, f"{peer.seconds * 1e3:.2f}", f"{peer.seconds / ours:.2f}"
            row[6], row[8] = f"{peer.digits:.1f}", f"{peak_megabytes(case.peers[name]):.1f}"
    return row


def summarise(rows: list[list[str]]) -> Iterator[list[str]]:
    """Yield a row for each call, from its cases in which either side takes over 1 ms."""
    ratios = defaultdict(list)
    for name, ours, _, peer, ratio, *_ in rows:
        if ratio != "-" and max(float(ours), float(peer)) > 1:
            ratios[name.split()[0]].append(float(ratio))
    for call, found in ratios.items():
        twice, slower = sum(r >= 2 for r in found), sum(r < 1 for r in found)
        row = [f"`{call}`", f"{twice} of {len(found)}", str(slower), f"{np.median(found):.1f}"]
        yield [*row, f"{min(found):.2f} to {max(found):.1f}"]


def print_table(title: str, headings: list[str], rows: Iterable[list[str]]) -> list[list[str]]:
    """Print a Markdown table, each row as soon as it is measured, and return the rows."""
    printed = []
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
        printed.append(row)
    return printed

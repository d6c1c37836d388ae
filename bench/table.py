# SPDX-License-Identifier: MIT
"""Sampling micsim and a peer in turn, and printing how they compare."""

import operator
import statistics
from collections.abc import Callable
from dataclasses import dataclass

# Takes one sample, in seconds.
Sampler = Callable[[], float]


@dataclass(frozen=True)
class Peer:
    """`floor` and `goal` are how many times as fast as this peer micsim must be, and should be."""

    name: str
    sample: Sampler
    floor: float | None = None
    goal: float | None = None


@dataclass(frozen=True)
class Row:
    title: str
    interfaces: dict[str, Sampler]  # by interface
    peers: list[Peer]
    samples: int = 5


def format_time(samples: list[float]) -> str:
    """The median, and half the range as a share of it."""
    median = statistics.median(samples)
    unit, scale = next((pair for pair in [("s", 1.0), ("ms", 1e-3)] if median >= pair[1]),
                       ("µs", 1e-6))
    spread = f" ±{(max(samples) - min(samples)) / 2 / median:.0%}" if len(samples) > 1 else ""
    return f"{median / scale:.3g} {unit}{spread}"


def format_ratio(speed: float) -> str:
    return f"{speed:.4g}× faster" if speed >= 1 else f"{1 / speed:.3g}× slower"


def format_targets(speed: float, peer: Peer) -> str:
    marks = [f"{name} ({format_ratio(target)}) {'met' if speed >= target else 'MISSED'}"
             for name, target in [("floor", peer.floor), ("goal", peer.goal)] if target]
    return "; ".join(marks)


def measure_row(row: Row) -> int:
    """Print the row, and return how many floors it missed."""
    samplers = row.interfaces | {peer.name: peer.sample for peer in row.peers}
    samples: dict[str, list[float]] = {name: [] for name in samplers}
    missed = 0
    for _ in range(row.samples):
        for name, sample in samplers.items():
            samples[name].append(sample())
    print(f"\n{row.title}")
    for peer in row.peers:
        print(f"  {peer.name:<16}{format_time(samples[peer.name])}")
    for name in row.interfaces:
        label = f"  {'micsim ' + name:<16}{format_time(samples[name]):<16}"
        for peer in row.peers:
            # The machine's speed may drift, so each sample is compared with that of its own round.
            speed = statistics.median(map(operator.truediv, samples[peer.name], samples[name]))
            missed += speed < (peer.floor or 0)
            print(f"{label}{format_ratio(float(f'{speed:.3g}'))} than {peer.name}:",
                  format_targets(speed, peer), flush=True)
            label = " " * len(label)
    return missed

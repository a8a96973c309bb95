"""Runs commands as whole processes, and prints what they cost."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.3g} s, {self.cpu:.3g} CPU s, {self.megabytes:.0f} MB"


def once(command: list[str], out: str = os.devnull) -> Cost:
    with open(out, "wb") as stdout, tempfile.TemporaryFile() as stderr:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, stdin=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        if status != 0:
            stderr.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{stderr.read().decode()[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best(command: list[str], repeats: int, out: str = os.devnull, before: Callable[[], object] = lambda: None) -> Cost:
    """The quickest of some runs. One that takes over ten seconds is not repeated."""
    costs: list[Cost] = []
    while len(costs) < repeats and not (costs and costs[0].wall > 10):
        before()
        costs.append(once(command, out))
    return min(costs, key=lambda cost: cost.wall)


def warm(path: str) -> None:
    once(["cat", path])


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def check(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"the answers differ: {what}")

"""Runs commands as whole processes, and prints what they cost."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

OWN_TIME = "The job took:"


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
        stderr.seek(0)
        notes = stderr.read().decode()
    if status != 0:
        sys.exit(f"{' '.join(command)} failed:\n{notes[-3000:]}")
    cpu = usage.ru_utime + usage.ru_stime
    if OWN_TIME in notes:
        wall, cpu = map(float, notes.split(OWN_TIME)[1].split()[:2])
    return Cost(wall, cpu, usage.ru_maxrss / 1024)


@contextmanager
def job_of(engine: str) -> Iterator[None]:
    """Has once() count only this much of a peer's process, and not the start of Python and of the engine."""
    importlib.import_module(engine)
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(OWN_TIME, time.perf_counter() - wall, time.process_time() - cpu, file=sys.stderr)


def best(command: list[str], repeats: int, out: str = os.devnull, before: Callable[[], object] = lambda: None) -> Cost:
    """The quickest of some runs. One that takes over ten seconds is not repeated."""
    costs: list[Cost] = []
    while len(costs) < repeats and not (costs and costs[0].wall > 10):
        before()
        costs.append(once(command, out))
    return min(costs, key=lambda cost: cost.wall)


def warm(path: str) -> None:
    once(["find", path, "-type", "f", "-exec", "cat", "{}", "+"])


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def check(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"the answers differ: {what}")

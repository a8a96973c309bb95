"""Samples that stay current: the first pass, one more day, and following a topic."""

import os
import shutil
import signal
import subprocess
import sys
import time

from timing import Cost, best, check, header, once, row

PEER = [sys.executable, "bench/peers.py"]
BUDGET = 20_000


def faster_peer(path: str, repeats: int, work: str) -> Cost:
    commands = ([*PEER, engine, "sample", path, "key", str(BUDGET), f"{work}/theirs.csv"] for engine in ("polars", "duckdb"))
    return min((best(command, repeats) for command in commands), key=lambda cost: cost.wall)


def update(work: str, *inputs: str) -> list[str]:
    return ["strata", "sample", *inputs, "-keys", "key", "-aggr", "value", "-M", str(BUDGET), "-state", f"{work}/state", "-out", f"{work}/ours.csv"]


def forget(work: str) -> None:
    once(["rm", "-f", f"{work}/state"])


def write_days(path: str, folder: str, count: int, share: float) -> list[str]:
    """Each day is a share of the file's rows, from a start of its own."""
    os.makedirs(folder)
    size = os.path.getsize(path)
    names = [f"{folder}/day{day:04}.csv" for day in range(count)]
    with open(path, "rb") as rows:
        head = rows.readline()
        for day, name in enumerate(names):
            rows.seek(int(size * (1 - share) * day / count))
            rows.readline()
            with open(name, "wb") as out:
                out.write(head)
                for _ in range(100):
                    out.write(rows.read(int(size * share / 100)))
                out.write(rows.readline())
    once(["sync"])
    return names


def last_day(days: list[str], repeats: int, work: str) -> Cost:
    """Times the run that is given all days, and has seen all but the last."""
    forget(work)
    once(update(work, *days[:-1]))
    shutil.copy(f"{work}/state", f"{work}/before")
    return best(update(work, *days), repeats, before=lambda: (shutil.copy(f"{work}/before", f"{work}/state"), once(["sync"])))


def follow(path: str, rows: int, work: str) -> None:
    address = "127.0.0.1:19500"
    os.environ.update(KAFKA_PORT="19500", KAFKA_DIR=f"{work}/kafka", STRATA_IP=address)
    once(["scripts/kafka", "start"])
    try:
        once(["franz", "produce", address, "live", path])
        names = ["-all-attributes", "year,district,district_name,code,key,gender,age,value", "-bad-rows", "skip"]
        once(["strata", "sample", "-topic", "live", "-keys", "key", "-aggr", "value", "-M", str(BUDGET), *names])  # which warms the broker up
        forget(work)
        began = time.perf_counter()
        follower = subprocess.Popen([*update(work), "-topic", "live", "-follow", "-interval", "1s", *names], stderr=subprocess.PIPE, text=True)
        check(any(f"{rows:,} rows in all" in line for line in follower.stderr), "the follower's rows")
        wall = time.perf_counter() - began
        follower.send_signal(signal.SIGINT)
        _, _, usage = os.wait4(follower.pid, 0)
        cost = Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        row(f"Following {rows:,} messages, with a new sample each second", cost, "", f"{rows / wall / 1e6:.1f}M rows a second")
    finally:
        once(["scripts/kafka", "clean"])


def compare(path: str, rows: int, repeats: int, work: str) -> None:
    header(f"States of short rows, M = {BUDGET:,}", "Job", "Strata", "The faster peer, on all rows", "Ratio")
    ours, peer = best(update(work, path), repeats, before=lambda: forget(work)), faster_peer(path, repeats, work)
    row(f"The first pass, {rows:,} rows", ours, peer, f"{peer.wall / ours.wall:.1f}x")
    for share in 0.05, 0.2:
        days = write_days(path, f"{work}/days", 30, share)
        ours, peer = last_day(days, repeats, work), faster_peer(f"{work}/days/*.csv", 1, work)
        row(f"Day 30, {int(rows * share):,} rows a day", ours, peer, f"{peer.wall / ours.wall:.0f}x")
        shutil.rmtree(f"{work}/days")
    days = write_days(path, f"{work}/days", 1000, 0.001)
    for count in 30, 1000:
        cost = last_day(days[:count], repeats, work)
        row(f"Day {count:,}, {rows // 1000:,} rows a day; the state has {os.path.getsize(f'{work}/state') / 1e6:.1f} MB", cost, "", "")
    shutil.rmtree(f"{work}/days")
    follow(path, rows, work)

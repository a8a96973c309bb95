"""What estimates and their bounds cost in SQL. As a script, it runs one statement in DuckDB and prints its rows and its time."""

import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from timing import Cost, check, header, once, row, warm

PORT = "19602"
# The columns are hashes of the row's number, so the table is the same on every run.
TABLE = """COPY (SELECT 'region-' || hash(8 * i + 1) % 50 AS region, (hash(8 * i + 2) % {groups})::INTEGER AS customer, (18 + hash(8 * i + 3) % 60)::INTEGER AS age,
    ['phone', 'tablet', 'desktop', 'tv'][1 + (hash(8 * i + 4) % 4)::INTEGER] AS device,
    round(-20 * ln((1 + hash(8 * i + 5) % 100000) / 100001) * (1 + age / 40), 2) AS value FROM range({rows}) r(i)) TO '{path}' (FORMAT parquet)"""
FILTERED = "SELECT region, avg(value) FROM {} WHERE device = 'phone' AND age < 50 GROUP BY 1 ORDER BY 1"


def in_duckdb(statement: str) -> tuple[list[list[str]], float]:
    *lines, seconds = subprocess.check_output([sys.executable, "-B", __file__, statement], text=True).splitlines()
    return [line.split("|") for line in lines], float(seconds)


def table(home: str, rows: int, groups: int) -> str:
    path = f"{home}/data/visits-{rows}-{groups}.parquet"
    if not os.path.exists(path):
        os.makedirs(f"{home}/data", exist_ok=True)
        in_duckdb(TABLE.format(rows=rows, groups=groups, path=path + ".part"))
        os.rename(path + ".part", path)
    warm(path)
    return path


@contextmanager
def serving(sample: str) -> Iterator[None]:
    server = subprocess.Popen(["strata-sql", "-sample", f"s={sample}", "-listen", f":{PORT}"], stderr=subprocess.PIPE)
    try:
        check(b"Serving" in server.stderr.readline(), "the server did not start")
        yield
    finally:
        server.terminate()
        server.wait()


def served(query: str, intervals: bool, times: int) -> tuple[list[list[str]], list[float]]:
    """The rows of a query, and the seconds of each time that one client asks it."""
    script = f"SET strata.intervals = {intervals};\n\\timing on\n" + f"{query};\n" * times
    out = subprocess.check_output(["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", PORT], input=script, text=True)
    first = out[: out.index("Time: ")]
    return [line.split("|") for line in first.splitlines()], [float(ms) / 1000 for ms in re.findall(r"^Time: ([\d.]+)", out, re.M)]


def many_groups(path: str, work: str, budget: int, timed: Callable[..., Cost]) -> None:
    header(f"Averages of {budget // 10:,} groups on a sample of {budget:,} rows", "Route", "Groups", "Weighted by hand", "Estimate", "With bounds")
    sample, out = f"{work}/visits.parquet", f"{work}/answer.csv"

    def add(route: str, groups: str, by_hand: float, *others: float) -> None:
        row(route, groups, f"{by_hand:.3g} s", *(f"{seconds:.3g} s ({seconds / by_hand:.1f}x)" for seconds in others))

    by_hand = "SELECT customer, sum(value * _weight) / sum(_weight) FROM s_rows WHERE age > 20 GROUP BY 1 ORDER BY 1"
    estimate = "SELECT customer, avg(value) FROM s WHERE age > 20 GROUP BY 1 ORDER BY 1"
    cases = (by_hand, False), (estimate, False), (estimate, True)
    for groups, key in ("the strata", "customer"), ("another column", "region"):
        once(["strata", "sample", path, "-keys", key, "-aggr", "value", "-M", str(budget), "-seed", "1", "-out", sample])
        add("the whole command", groups, *(timed(["strata-sql", "-format", "csv", f"-intervals={bounds}", "-sample", f"s={sample}", query], out).wall for query, bounds in cases))
        with serving(sample):
            answers = [served(query, bounds, 3) for query, bounds in cases]
        check(all(math.isclose(float(a[1]), float(b[1]), rel_tol=1e-9) for a, b in zip(answers[0][0], answers[1][0], strict=True)), "the estimates")
        add("a server", groups, *(min(seconds) for _, seconds in answers))


def sketches(path: str, work: str, timed: Callable[..., Cost]) -> None:
    header("Sketches of as many groups", "Sketch", "`strata sketch`", "SQL", "Time")
    for flag, call in ("-hll", "hll_sketch_extract(hll_sketch_int64(age, 12))"), ("-theta", "theta_sketch_extract(theta_sketch_int64(age, 12))"), ("-kll", "kll_sketch_quantile(kll_sketch_int64(age, 200), 0.5)"):
        command = timed(["strata", "sketch", path, "-keys", "customer", flag, "age", "-json"], f"{work}/answer.json")
        query = timed(["strata-sql", "-format", "json", "-table", f"t={path}", f"SELECT customer, {call} FROM t GROUP BY 1"], f"{work}/answer.json")
        row(f"`{flag}`", command, query, f"{query.wall / command.wall:.1f}x")


def large_table(path: str, work: str, rows: int, budget: int) -> None:
    header(f"A filtered GROUP BY on {rows:,} rows, or on a balanced sample of {budget:,}", "Answer", "Time", "The first time", "Ratio", "Mean error", "Bounds that hold")
    sample = f"{work}/visits.parquet"
    once(["strata", "sample", path, "-keys", "region", "-aggr", "value", "-M", str(budget), "-draw", "balanced", "-seed", "1", "-out", sample])
    truths, exact = in_duckdb(FILTERED.format(f"'{path}'"))
    row("DuckDB's exact one on Parquet, without its start", f"{exact:.3g} s", "", "", "", "")
    with serving(sample):
        served("SELECT count(*) FROM s", False, 1)
        for label, bounds in ("the server's estimate", False), ("the same with bounds", True):
            groups, seconds = served(FILTERED.format("s"), bounds, 10)
            pairs = [(float(truth[1]), [float(cell or "nan") for cell in group[1:]]) for truth, group in zip(truths, groups, strict=True)]
            error = sum(abs(got[0] / truth - 1) for truth, got in pairs) / len(pairs)
            held = f"{sum(got[1] <= truth <= got[2] for truth, got in pairs)} of {len(pairs)}" if bounds else ""
            row(label, f"{min(seconds):.3g} s", f"{seconds[0]:.3g} s", f"{exact / min(seconds):.0f}x", f"{error:.2%}", held)


def section(home: str, work: str, scaled: Callable[[int], int], timed: Callable[..., Cost]) -> None:
    path = table(home, scaled(4_000_000), scaled(100_000))
    many_groups(path, work, scaled(1_000_000), timed)
    sketches(path, work, timed)
    large_table(table(home, scaled(100_000_000), scaled(100_000)), work, scaled(100_000_000), min(100_000, scaled(10_000_000)))


if __name__ == "__main__":
    import duckdb

    times = []
    for _ in range(3 if sys.argv[1].startswith("SELECT") else 1):
        began = time.perf_counter()
        records = duckdb.execute(sys.argv[1]).fetchall()
        times.append(time.perf_counter() - began)
    print(*("|".join(map(str, record)) for record in records), min(times), sep="\n")

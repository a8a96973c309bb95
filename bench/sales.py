"""A job with a filter and derived columns, in Strata and its peers, on CSV and on a folder of Parquet by day.

usage: sales.py ENGINE INPUT M OUTPUT

The peers draw as in peers.py. They keep the passing rows of CSV in memory, which is quicker than to parse it twice.
"""

import json
import math
import os
import shutil
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import peers
from timing import Cost, check, header, job_of, once, row

if TYPE_CHECKING:
    import polars as pl

FILTER = "InvoiceNo NOT LIKE 'C%' AND day >= '2011-03-01'"
DERIVED = {"revenue": "Quantity*UnitPrice", "month": "date_trunc('month', InvoiceDate)"}
KEYS = ["Country", "month"]


def select(path: str) -> str:
    return select_from(f"'{path}/*/*.parquet'" if os.path.isdir(path) else f"read_csv('{path}', types = {{InvoiceNo: VARCHAR}})")


def select_from(table: str) -> str:
    return f"SELECT *, {DERIVED['revenue']} AS value, {DERIVED['month']} AS month FROM {table} WHERE {FILTER}"


def duckdb_job(path: str, budget: int, out: str) -> None:
    db = peers.duckdb_connection()
    db.execute(f"CREATE {'VIEW' if os.path.isdir(path) else 'TABLE'} input AS {select(path)}")
    db.sql(peers.duckdb_sample(db, KEYS, budget)).write_parquet(out)


def polars_select(rows: "pl.LazyFrame") -> "pl.LazyFrame":
    import polars as pl

    rows = rows.filter(~pl.col("InvoiceNo").str.starts_with("C"), pl.col("day") >= pl.date(2011, 3, 1))
    return rows.with_columns(value=pl.col("Quantity") * pl.col("UnitPrice"), month=pl.col("InvoiceDate").dt.truncate("1mo"))


def polars_job(path: str, budget: int, out: str) -> None:
    import polars as pl

    if os.path.isdir(path):
        rows = pl.scan_parquet(path, hive_partitioning=True)
    else:
        rows = pl.scan_csv(path, schema_overrides={"InvoiceNo": pl.String, "InvoiceDate": pl.Datetime, "day": pl.Date})
    rows = polars_select(rows)
    if not os.path.isdir(path):
        rows = rows.collect(engine="streaming").lazy()
    peers.polars_sample(rows, KEYS, budget).write_parquet(out)


def write_folder(path: str, out: str) -> None:
    db = peers.duckdb_connection()
    db.execute(f"COPY (FROM read_csv('{path}', types = {{InvoiceNo: VARCHAR}})) TO '{out}' (FORMAT parquet, PARTITION_BY day)")


def write_strata(path: str, out: str) -> None:
    query = f"SELECT count(*) AS count, avg(value) AS mean FROM ({select(path)}) GROUP BY Country, month ORDER BY Country, month"
    with open(out, "w") as file:
        json.dump(peers.duckdb_connection().sql(query).fetchall(), file)


def flags() -> list[str]:
    derive = [word for name, expression in DERIVED.items() for word in ("-derive", f"{name}={expression}")]
    return ["-filter", FILTER, *derive, "-keys", ",".join(KEYS), "-aggr", "revenue"]


def check_strata(path: str, work: str) -> None:
    ours, theirs = f"{work}/ours.jsonl", f"{work}/theirs.json"
    once(["strata", "stats", path, *flags(), "-json"], ours)
    once([sys.executable, __file__, "strata", path, theirs])
    with open(ours) as lines, open(theirs) as file:
        for line, (count, mean) in zip(lines, json.load(file), strict=True):
            stratum = json.loads(line)
            check(stratum["count"] == count and math.isclose(stratum["aggr"]["revenue"]["mean"], mean), line)


def folder_of(text: str) -> str:
    folder = text.removesuffix(".csv")
    if not os.path.exists(folder):
        shutil.rmtree(folder + ".part", ignore_errors=True)
        once([sys.executable, __file__, "folder", text, folder + ".part"])
        os.rename(folder + ".part", folder)
    return folder


def compare(text: str, budget: int, work: str, timed: Callable[[list[str]], Cost]) -> None:
    folder, out = folder_of(text), f"{work}/sample.parquet"
    header(f"A filter and two derived columns, M = {budget:,}", "Input", "Draw", "Strata", "Polars", "DuckDB", "Ratio")
    for label, path in ("CSV", text), ("Parquet by day", folder):
        check_strata(path, work)
        others = [timed([sys.executable, __file__, engine, path, str(budget), out]) for engine in ("polars", "duckdb")]
        for draw in "balanced", "spread":
            ours = timed(["strata", "sample", path, *flags(), "-M", str(budget), "-draw", draw, "-out", out])
            row(label, draw, ours, *others, f"{min(peer.wall for peer in others) / ours.wall:.1f}x")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        {"folder": write_folder, "strata": write_strata}[sys.argv[1]](*sys.argv[2:])
    else:
        with job_of(sys.argv[1]):
            {"polars": polars_job, "duckdb": duckdb_job}[sys.argv[1]](sys.argv[2], int(sys.argv[3]), sys.argv[4])

"""The benchmarks' jobs in Polars and DuckDB, each in its fastest form that we know of.

usage: peers.py ENGINE JOB INPUT KEYS M OUTPUT

The sample is an exact draw without replacement: rows whose random number is under
(s + 6 sqrt(s) + 12) / N are kept, and the s smallest of each stratum are taken. The peers only
round the real-valued allocation and draw plainly, which is less work than Strata does.
"""

import os
import sys
from typing import TYPE_CHECKING

from timing import job_of

if TYPE_CHECKING:  # Each job imports its own engine alone, since that is part of its memory.
    import duckdb
    import polars as pl


def polars_job(job: str, path: str, keys: list[str], budget: int, out: str) -> None:
    import polars as pl

    if path.endswith(".parquet"):
        rows = pl.scan_parquet(path)
    elif path.endswith(".jsonl"):
        rows = pl.scan_ndjson(path)
    else:
        rows = pl.scan_csv(path, schema_overrides={"value": pl.Float64})
    if job == "stats":
        polars_strata(rows, keys).sort(keys).collect(engine="streaming").write_csv(out)
    else:
        polars_sample(rows, keys, budget).write_csv(out)


def polars_strata(rows: "pl.LazyFrame", keys: list[str]) -> "pl.LazyFrame":
    import polars as pl

    value = pl.col("value")
    return rows.group_by(keys).agg(
        pl.len().alias("n"), value.mean().alias("mean"), value.std(ddof=0).alias("stddev"), value.abs().mean().alias("scale")
    )


def polars_sample(rows: "pl.LazyFrame", keys: list[str], budget: int) -> "pl.DataFrame":
    import polars as pl

    measured = polars_strata(rows, keys).collect(engine="streaming")
    gamma, size = pl.col("stddev") / pl.col("scale"), pl.col("size")
    floor = max(1, budget // (4 * len(measured)))
    plan = measured.select(*keys, "n", size=pl.min_horizontal((budget * gamma / gamma.sum()).round().clip(floor), "n"))
    plan = plan.with_columns(limit=(size + 6 * size.sqrt() + 12) / pl.col("n"))
    return (
        rows.with_row_index("position")
        .with_columns(draw=pl.col("position").hash(1) / 2.0**64)
        .join(plan.lazy(), on=keys)
        .filter(pl.col("draw") < pl.col("limit"))
        .collect(engine="streaming")
        .filter(pl.col("draw").rank("ordinal").over(keys) <= size)
        .with_columns(weight=pl.col("n") / size)
        .drop("position", "draw", "limit", "size")
    )


def duckdb_connection() -> "duckdb.DuckDBPyConnection":
    import duckdb

    db = duckdb.connect()
    db.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
    return db


def duckdb_strata(by: str) -> str:
    return f"SELECT {by}, count(*) n, avg(value) mean, stddev_pop(value) stddev, avg(abs(value)) scale FROM input GROUP BY ALL"


def duckdb_sample(db: "duckdb.DuckDBPyConnection", keys: list[str], budget: int) -> str:
    """Plans a sample of the table input, and returns the query that draws it."""
    by = ", ".join(keys)
    db.execute(f"""CREATE TABLE plan AS SELECT {by}, n, least(n, greatest(1, {budget} // (4 * count(*) OVER ()),
        round({budget} * stddev / scale / sum(stddev / scale) OVER ()))) size FROM ({duckdb_strata(by)})""")
    return f"""SELECT * EXCLUDE (draw, size), n / size weight FROM (SELECT *, random() draw FROM input) JOIN plan USING ({by})
        WHERE draw < (size + 6 * sqrt(size) + 12) / n QUALIFY row_number() OVER (PARTITION BY {by} ORDER BY draw) <= size"""


def duckdb_job(job: str, path: str, keys: list[str], budget: int, out: str) -> None:
    db, by = duckdb_connection(), ", ".join(keys)
    if path.endswith(".parquet"):
        db.read_parquet(path).create_view("input")
    elif path.endswith(".jsonl"):
        db.read_json(path, format="newline_delimited").create_view("input")
    else:
        db.read_csv(path, dtype={"value": "DOUBLE"}).create_view("input")
    if job == "stats":
        query = f"{duckdb_strata(by)} ORDER BY {by}"
    elif job == "average":
        query = f"SELECT {by}, avg(value) v FROM input GROUP BY ALL ORDER BY {by}"
    elif job == "sketch":
        query = f"SELECT {by}, approx_count_distinct(user) users, approx_quantile(value, [0.5, 0.9, 0.99]) quantiles FROM input GROUP BY ALL"
    elif job == "exact":
        query = f"SELECT {by}, count(DISTINCT user) users, quantile_disc(value, [0.5, 0.9, 0.99]) quantiles FROM input GROUP BY ALL"
    else:
        query = duckdb_sample(db, keys, budget)
    db.sql(query).write_csv(out, header=True)


def to_parquet(path: str, out: str) -> None:
    import duckdb

    duckdb.read_csv(path).write_parquet(out)


def write_parts(text: str, folder: str, extension: str) -> None:
    """Cuts a file into about 60 compressed ones, each with the header."""
    import pyarrow

    os.makedirs(folder, exist_ok=True)
    with open(text, "rb") as whole:
        names = whole.readline()
        for number, part in enumerate(iter(lambda: whole.readlines(os.path.getsize(text) // 60), [])):
            with pyarrow.CompressedOutputStream(f"{folder}/{number:03}.csv.{extension}", {"gz": "gzip", "zst": "zstd"}[extension]) as out:
                out.write(names + b"".join(part))


if __name__ == "__main__":
    if sys.argv[1] == "parquet":
        to_parquet(sys.argv[2], sys.argv[3])
    elif sys.argv[1] == "parts":
        write_parts(*sys.argv[2:])
    else:
        engine, job, path, keys, budget, out = sys.argv[1:]
        path += "/*" if os.path.isdir(path) else ""
        with job_of(engine):
            {"polars": polars_job, "duckdb": duckdb_job}[engine](job, path, keys.split(","), int(budget), out)

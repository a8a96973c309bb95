"""Writes one table as folders, in the ways of DuckDB and pyarrow, and prints DuckDB's answers to random jobs on them.

usage: lakes.py FOLDER JOBS
"""

import datetime
import decimal
import json
import random
import sys

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

ROWS = 6000
rng = random.Random(1)
DAYS = [datetime.date(2011, 2, 27) + datetime.timedelta(days) for days in range(3)]
SHOPS = ["a/b c", "50%=x+y", "Köln", "NA", None]
WORDS = sorted(start + "x" * 300 + end for start in "aMzé" for end in "bé")


def column(kind: pa.DataType, values: list) -> pa.Array:
    """Has nulls here and there, and in one long run."""
    run = rng.randrange(ROWS)
    return pa.array([None if rng.random() < 0.02 or run <= row < run + 900 else value for row, value in enumerate(values)], kind)


# The columns rise with the rows, so that the statistics of row groups tell them apart.
ids = range(ROWS)
TABLE = pa.table({
    "day": pa.array([rng.choice(DAYS) for _ in ids]),
    "shop": pa.array([rng.choice(SHOPS) for _ in ids], pa.string()),
    "amount": pa.array([rng.randrange(1000) for _ in ids]),
    "small": column(pa.int8(), [i * 250 // ROWS - 125 for i in ids]),
    "big": column(pa.uint64(), [i * (2**64 // ROWS) for i in ids]),
    "wide": column(pa.uint32(), [i * (2**32 // ROWS) for i in ids]),
    "ratio": column(pa.float64(), [float("nan") if i % 701 == 0 else (i - 3000) / 8 for i in ids]),
    "single": column(pa.float32(), [i / 4 for i in ids]),
    "money": column(pa.decimal128(9, 2), [decimal.Decimal(i - 3000) / 100 for i in ids]),
    "word": column(pa.string(), [WORDS[i * len(WORDS) // ROWS] for i in ids]),
    "seen": column(pa.timestamp("us"), [(i - 3000) * 3_600_000_001 for i in ids]),
})
# Text has no NaN, and no declared widths.
PLAIN = ["day", "shop", "amount", "small", "word"]


def write_folders(db: duckdb.DuckDBPyConnection, root: str) -> dict[str, list[str]]:
    """Returns the columns of each."""
    every, keys = TABLE.column_names, ["day", "shop"]
    folders = {}
    for name, columns, options in [
        ("parquet", every, "FORMAT parquet"),
        ("with-keys", every, "FORMAT parquet, WRITE_PARTITION_COLUMNS true"),
        ("csv", PLAIN, "FORMAT csv, COMPRESSION gzip"),
    ]:
        db.execute(f"COPY (SELECT {', '.join(columns)} FROM t) TO '{root}/duckdb-{name}' ({options}, PARTITION_BY (day, shop))")
        folders[f"duckdb-{name}"] = columns
    db.execute(f"COPY t TO '{root}/duckdb-groups' (FORMAT parquet, ROW_GROUP_SIZE 2048, PER_THREAD_OUTPUT true)")
    folders["duckdb-groups"] = every
    for form, columns in ("parquet", every), ("ipc", every), ("csv", PLAIN):
        ds.write_dataset(TABLE.select(columns), f"{root}/pyarrow-{form}", format=form, partitioning=keys, partitioning_flavor="hive", max_rows_per_group=50)
        folders[f"pyarrow-{form}"] = columns
    return folders


def condition(columns: list[str], depth: int) -> str:
    if depth > 0 and rng.random() < 0.6:
        return f"{rng.choice(['', '', 'NOT '])}({condition(columns, depth - 1)} {rng.choice(['AND', 'OR'])} {condition(columns, depth - 1)})"
    name = rng.choice(columns)
    value = TABLE[name][rng.randrange(ROWS)].as_py()
    if value is None or value != value:
        return f"{name} IS {rng.choice(['', 'NOT '])}NULL"
    literal = f"'{value}'" if isinstance(value, (str, datetime.date)) else value
    return f"{name} {rng.choice(['=', '<>', '<', '<=', '>', '>='])} {literal}"


def main(root: str, jobs: int) -> None:
    db = duckdb.connect()
    db.register("arrow", TABLE)
    # The answers come from the rows themselves, and so owe nothing to any statistics.
    db.execute("CREATE TABLE t AS FROM arrow; PRAGMA disable_optimizer")
    for folder, columns in write_folders(db, root).items():
        for job in range(jobs):
            where = condition(columns, 2) if job > 0 else "true"
            groups = db.sql(f"SELECT day::text || '|' || coalesce(shop, ''), count(*), sum(amount) FROM t WHERE {where} GROUP BY 1").fetchall()
            print(json.dumps({"folder": folder, "filter": where, "groups": {key: [count, total] for key, count, total in groups}}))


main(sys.argv[1], int(sys.argv[2]))

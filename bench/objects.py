"""The job of sales.py on its folder of Parquet, in an object store that answers each request 30 ms late.

usage: objects.py ENGINE READINGS M OUTPUT

A peer either reads the store twice, or reads it once and keeps all passing rows in memory. DuckDB reads
through pyarrow, since its own S3 extension is not part of its package.
"""

import filecmp
import os
import subprocess
import sys
import urllib.request
from collections.abc import Callable
from typing import TYPE_CHECKING

import peers
import sales
from timing import Cost, check, header, job_of, once, row

if TYPE_CHECKING:
    import pyarrow.fs

PORT = 19400
FOLDER = "lake/sales"
# With these, no client looks for credentials anywhere else.
SETTINGS = {"AWS_ACCESS_KEY_ID": "strata", "AWS_SECRET_ACCESS_KEY": "not-a-real-secret", "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}


def filesystem() -> "pyarrow.fs.S3FileSystem":
    import pyarrow as pa
    from pyarrow import fs

    pa.set_io_thread_count(64)
    keys = {"access_key": SETTINGS["AWS_ACCESS_KEY_ID"], "secret_key": SETTINGS["AWS_SECRET_ACCESS_KEY"]}
    return fs.S3FileSystem(**keys, region=SETTINGS["AWS_REGION"], endpoint_override=os.environ["AWS_ENDPOINT_URL"])


def upload(folder: str) -> None:
    from pyarrow import fs

    fs.copy_files(folder, FOLDER, source_filesystem=fs.LocalFileSystem(), destination_filesystem=filesystem())


def duckdb_job(is_once: bool, budget: int, out: str) -> None:
    import pyarrow as pa
    import pyarrow.dataset as ds

    db = peers.duckdb_connection()
    by_day = ds.partitioning(pa.schema({"day": pa.date32()}), flavor="hive")
    db.register("lake", ds.dataset(FOLDER, filesystem=filesystem(), partitioning=by_day))
    db.execute(f"CREATE {'TABLE' if is_once else 'VIEW'} input AS {sales.select_from('lake')}")
    db.sql(peers.duckdb_sample(db, sales.KEYS, budget)).write_parquet(out)


def polars_job(is_once: bool, budget: int, out: str) -> None:
    import polars as pl

    rows = sales.polars_select(pl.scan_parquet(f"s3://{FOLDER}/", hive_partitioning=True, credential_provider=None))
    if is_once:
        rows = rows.collect(engine="streaming").lazy()
    peers.polars_sample(rows, sales.KEYS, budget).write_parquet(out)


def compare(folder: str, budget: int, work: str, timed: Callable[[list[str]], Cost]) -> None:
    store, out = f"http://127.0.0.1:{PORT}", f"{work}/sample.parquet"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(SETTINGS, AWS_ENDPOINT_URL=store)
    once([sys.executable, __file__, "upload", folder])
    proxy = subprocess.Popen(["delay", store, "30ms"], stdout=subprocess.PIPE, text=True)
    endpoint = os.environ["AWS_ENDPOINT_URL"] = proxy.stdout.readline().strip()

    def sent() -> list[int]:
        with urllib.request.urlopen(f"{endpoint}/-/sent") as answer:
            return [int(count) for count in answer.read().split()]

    def measure(label: str, command: list[str]) -> None:
        sent()
        cost = once(command)
        requests, size = sent()
        row(label, cost if cost.wall > 4 else timed(command), f"{requests:,}", f"{size / 1e6:.1f}")

    def sample(path: str, draw: str, out: str) -> list[str]:
        return ["strata", "sample", path, *sales.flags(), "-M", str(budget), "-draw", draw, "-seed", "1", "-out", out]

    try:
        header(f"The same job from S3 with 30 ms of added delay, M = {budget:,}", "Engine", "Cost", "Requests", "MB read")
        for draw in "balanced", "spread":
            measure(f"Strata, {draw}", sample(f"s3://{FOLDER}/", draw, out))
            once(sample(folder, draw, f"{work}/local.parquet"))
            check(filecmp.cmp(out, f"{work}/local.parquet", shallow=False), "the sample of the objects, and that of the files")
        for engine in "Polars", "DuckDB":
            for readings in "once", "twice":
                measure(f"{engine}, reading {readings}", [sys.executable, __file__, engine, readings, str(budget), out])
    finally:
        proxy.terminate()


if __name__ == "__main__":
    if sys.argv[1] == "upload":
        upload(sys.argv[2])
    else:
        with job_of(sys.argv[1].lower()):
            {"Polars": polars_job, "DuckDB": duckdb_job}[sys.argv[1]](sys.argv[2] == "once", int(sys.argv[3]), sys.argv[4])

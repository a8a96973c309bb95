"""The benchmarks. Start them with bench/run, which builds and installs what they need."""

import argparse
import csv
import itertools
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import objects
import dashboards
import registered
import states
import sales
from timing import Cost, best, check, header, once, row, warm

HOME = os.environ["STRATA_BENCH"]
PEER = [sys.executable, "bench/peers.py"]
parser = argparse.ArgumentParser()
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--scale", type=float, default=1, help="multiplies all row counts")
parser.add_argument("--only", default="", help="of the section files, only the inputs whose label matches this")
parser.add_argument("sections", nargs="*")
ARGS = parser.parse_args()
WORK = tempfile.mkdtemp()
OURS, THEIRS = f"{WORK}/ours.csv", f"{WORK}/theirs.csv"


def scaled(count: int) -> int:
    return int(count * ARGS.scale)


def data(shape: str, rows: int, form: str = "csv") -> str:
    path = f"{HOME}/data/{shape}-{rows}.{form}"
    if not os.path.exists(path):
        os.makedirs(f"{HOME}/data", exist_ok=True)
        if form == "parquet":
            once([*PEER, "parquet", data(shape, rows), path + ".part"])
        elif form.startswith("parts."):
            once([*PEER, "parts", data(shape, rows), path + ".part", form.removeprefix("parts.")])
        else:
            once(["gzip", "-c", "-4", data(shape, rows)] if form == "csv.gz" else ["generate", shape, str(rows)], path + ".part")
        os.rename(path + ".part", path)
    warm(path)
    return path


def timed(command: list[str], out: str = os.devnull) -> Cost:
    def remove_results() -> None:
        for path in OURS, OURS + ".design.json", THEIRS:
            if path in command or out == path or path.startswith(OURS) and OURS in command:
                subprocess.run(["rm", "-f", path], check=True)

    return best(command, ARGS.repeats, out, remove_results)


def lines(path: str) -> int:
    with open(path, newline="") as file:
        return sum(1 for _ in csv.reader(file))


def check_statistics(keys: list[str]) -> None:
    """Streams both results, since a large parent would inflate its children's peak memory."""
    with open(OURS) as ours, open(THEIRS, newline="") as theirs:
        for line, peer in itertools.zip_longest(ours, csv.DictReader(theirs)):
            stratum = json.loads(line)
            value = stratum["aggr"]["value"]
            check([stratum["key"][key] for key in keys] == [peer[key] for key in keys] and stratum["count"] == int(peer["n"]), line)
            check(all(math.isclose(value[name], float(peer[name]), rel_tol=1e-7, abs_tol=1e-7) for name in ("mean", "stddev")), line)


def sample(path: str, keys: str, budget: int, *more: str) -> list[str]:
    return ["strata", "sample", path, "-keys", keys, "-aggr", "value", "-M", str(budget), "-out", OURS, *more]


CASES = [  # label, shape, rows, form, keys, M
    ("20M short rows, 73 strata", "short", 20_000_000, "csv", "key", 20_000),
    ("The same without AVX-512", "short", 20_000_000, "csv", "key", 20_000),
    ("20M sorted rows, 1,000 strata", "sorted", 20_000_000, "csv", "key", 20_000),
    ("2M rows of 60 columns, 100 strata", "wide", 2_000_000, "csv", "key", 20_000),
    ("6M rows with quoted JSON, 3,000 strata", "quoted", 6_000_000, "csv", "key", 100_000),
    ("6M rows with quoted line ends, 200 strata", "multiline", 6_000_000, "csv", "key", 20_000),
    ("8M rows, 5,000 keys of 75 bytes", "longkeys", 8_000_000, "csv", "key", 100_000),
    ("20M rows, three keys, 5,000 strata", "threekeys", 20_000_000, "csv", "key,device,channel", 100_000),
    ("20M rows, 10,000 skewed strata, 17 digits", "skew", 20_000_000, "csv", "key", 100_000),
    ("20M rows with CRLF, gaps and a long tail, 800 strata", "gaps", 20_000_000, "csv", "key", 50_000),
    ("20M short rows, a large sample", "short", 20_000_000, "csv", "key", 1_000_000),
    ("20M rows, 500,000 strata", "many", 20_000_000, "csv", "key", 1_500_000),
    ("JSON Lines, 10M rows", "jsonl", 10_000_000, "jsonl", "key", 20_000),
    ("gzip, 5M short rows", "short", 5_000_000, "csv.gz", "key", 20_000),
    ("60 gzip files, 20M short rows", "short", 20_000_000, "parts.gz", "key", 20_000),
    ("60 zstd files, 20M short rows", "short", 20_000_000, "parts.zst", "key", 20_000),
    ("Parquet, 20M short rows", "short", 20_000_000, "parquet", "key", 20_000),
    ("Parquet, 20M rows, three keys", "threekeys", 20_000_000, "parquet", "key,device,channel", 100_000),
    ("70,080 short rows", "short", 70_080, "csv", "key", 1000),
]


def files() -> None:
    header("Files", "Input", "Job", "Strata", "Polars", "DuckDB", "Ratio")
    for label, shape, rows, form, keys, budget in CASES:
        if rows > 100_000:
            rows, budget = scaled(rows), scaled(budget)
        if not re.search(ARGS.only, label):
            continue
        path = data(shape, rows, form)
        setting = ["env", "GODEBUG=cpu.avx512bw=off"] if "AVX-512" in label else []
        for job in ["sample"] if "large sample" in label else ["stats", "sample"]:
            if job == "stats":
                ours = timed([*setting, "strata", "stats", path, "-keys", keys, "-aggr", "value", "-json"], OURS)
            else:
                ours = timed([*setting, *sample(path, keys, budget)])
                check(lines(OURS) == budget + 1, f"the size of Strata's sample of {label}")
            peers = []
            for engine in "polars", "duckdb":
                peers.append(timed([*PEER, engine, job, path, keys, str(budget), THEIRS]))
                if job == "stats":
                    check_statistics(keys.split(","))
                else:
                    check(math.isclose(lines(THEIRS), budget, rel_tol=0.05), f"the size of {engine}'s sample of {label}")
            row(label, job if job == "stats" else f"sample, M = {budget:,}", ours, *peers, f"{min(peer.wall for peer in peers) / ours.wall:.1f}x")
            label = ""


def balanced() -> None:
    header("The balanced draw, on 20M short rows", "M", "Balanced", "Spread", "The faster peer, plain", "Time of spread", "Ratio")
    path = data("short", scaled(20_000_000))
    for budget in scaled(20_000), scaled(200_000):
        spread, ours = timed(sample(path, "key", budget)), timed(sample(path, "key", budget, "-draw", "balanced"))
        check(lines(OURS) == budget + 1, "the size of the balanced sample")
        peer = min((timed([*PEER, engine, "sample", path, "key", str(budget), THEIRS]) for engine in ("polars", "duckdb")), key=lambda cost: cost.wall)
        row(f"{budget:,}", ours, spread, peer, f"{ours.wall / spread.wall:.1f}x", f"{peer.wall / ours.wall:.1f}x")


def expressions() -> None:
    sales.compare(data("sales", scaled(20_000_000)), 10_000, WORK, timed)


def store() -> None:
    with server("scripts/s3", "stop", str(objects.PORT)):
        objects.compare(sales.folder_of(data("sales", scaled(20_000_000))), scaled(10_000), WORK, timed)


def scaling() -> None:
    header("Scaling of `strata sample`", "Change", "Before", "After", "Time")
    large, rows = data("short", scaled(20_000_000)), scaled(20_000_000)
    for label, before, after in [
        ("2M to 20M rows", sample(data("short", rows // 10), "key", 20_000), sample(large, "key", 20_000)),
        ("M from 200,000 to 2M", sample(large, "key", rows // 100), sample(large, "key", rows // 10)),
        ("50,000 to 500,000 strata, 3 rows of each", sample(data("some", rows), "key", scaled(150_000)), sample(data("many", rows), "key", scaled(1_500_000))),
        ("`-p 2` to `-p 1`", sample(large, "key", 20_000, "-p", "2"), sample(large, "key", 20_000, "-p", "1")),
    ]:
        warm(before[2]), warm(after[2])
        # In turns, so that both meet the same load on the machine.
        pairs = [(timed(before), timed(after)) for _ in range(2)]
        first, second = (min(costs, key=lambda cost: cost.wall) for costs in zip(*pairs))
        row(label, first, second, f"{second.wall / first.wall:.2f}x")


def workers() -> None:
    """On two cores, the time for which one is idle shows how much of a job cannot be shared."""
    header("Many workers", "Input", "M", "2 workers", "Serial share", "16 workers on the same cores", "CPU time")
    for label, shape, rows, form, keys, budget in CASES:
        if re.search("73 strata|sorted|75 bytes|large sample|500,000|Parquet, 20M short", label):
            command = sample(data(shape, scaled(rows), form), keys, scaled(budget))
            two, many = timed([*command, "-p", "2"]), timed(["env", "GOMAXPROCS=16", *command, "-p", "16"])
            row(label, f"{scaled(budget):,}", two, f"{(2 * two.wall - two.cpu) / two.cpu:.0%}", many, f"{many.cpu / two.cpu:.1f}x")


def options() -> None:
    header("Other commands and options, on short rows", "Command", "70,080 rows, M = 1,000", "20M rows, M = 20,000")
    for line in [
        "strata sample {input} -M {M} -draw tail",
        "strata sample {input} -M {M} -draw balanced",
        "strata sample {input} -target-cv 0.5%",
        "strata sample {input} -M {M} -group-by gender -cube -method minimax",
        "strata sample {input} -M {M} -report {work}/report.html",
        "strata sample {input} -M {M} -out {work}/sample.parquet",
        "strata sample {input} -M {M} -out {work}/sample.jsonl",
        "cat {input} | strata sample - -M {M}",
        "strata plan {input} -M {M}",
        "strata evaluate {input} -M {M} -method cvopt -trials 20",
    ]:
        costs = [
            timed(["sh", "-c", line.format(input=shlex.quote(data("short", rows)), M=budget, work=shlex.quote(WORK)) + " -keys key -aggr value"])
            for rows, budget in [(70_080, 1000), (scaled(20_000_000), scaled(20_000))]
        ]
        row("`" + line.format(input="FILE", M="M", work="DIR").replace("|", "\\|") + "`", *costs)


@contextmanager
def server(script: str, stop: str, *arguments: str) -> Iterator[None]:
    once([script, "start", *arguments])
    try:
        yield
    finally:
        once([script, stop, *arguments])


def kafka() -> None:
    header("Apache Kafka on the same machine", "Job", "Strata", "Peer", "Ratio of CPU", "Ratio of wall time")
    os.environ.update(KAFKA_PORT="19500", KAFKA_DIR=f"{WORK}/kafka")
    address = os.environ["STRATA_IP"] = "127.0.0.1:19500"
    rows = scaled(20_000_000)
    path, names = data("short", rows), (f"t{i}" for i in itertools.count())

    def compare(job: str, ours: Cost, name: str, peer: Cost) -> None:
        row(job, ours, f"{name}: {peer}", f"{peer.cpu / ours.cpu:.1f}x", f"{peer.wall / ours.wall:.1f}x")

    def fresh_topics(command: list[str], source: str) -> Cost:
        warm(source)
        return min((once([next(names) if word == "TOPIC" else word for word in command]) for _ in range(min(ARGS.repeats, 2))), key=lambda cost: cost.wall)

    with server("scripts/kafka", "clean"):
        once(["csvload", path, "-topic", "input-topic-job1"])  # which also warms the broker up
        load = fresh_topics(["csvload", path, "-topic", "TOPIC"], path)
        compare("`csvload`, 20M rows", load, "franz-go", fresh_topics(["franz", "produce", address, "TOPIC", path], path))
        compare("", load, "kcat", once(["kcat", "-P", "-b", address, "-t", next(names), "-X", "enable.idempotence=true", "-X", "queue.buffering.max.messages=2000000", "-l", path]))
        consume = timed(["franz", "consume", address, "input-topic-job1", str(rows)])
        first, second = timed(["pass1", "-keys", "key", "-aggr", "value", "-json"], OURS), timed(["pass2", "-M", "20000", "-out", THEIRS])
        with open(OURS) as statistics:
            check(statistics.read() == subprocess.check_output(["strata", "stats", path, "-keys", "key", "-aggr", "value", "-json"], text=True, stderr=subprocess.DEVNULL), "pass1")
        compare("`pass1`", first, "franz-go, only consuming", consume)
        compare("`pass2`", second, "franz-go, only consuming", consume)
        small = data("short", 70_080)
        for job, cost in [
            ("csvload", fresh_topics(["csvload", small, "-topic", "TOPIC"], small)),
            ("pass1", (once(["csvload", small, "-topic", "small"]), timed(["pass1", "-input-topic", "small", "-keys", "key", "-aggr", "value"]))[1]),
            ("pass2", timed(["pass2", "-M", "1000"])),
        ]:
            row(f"`{job}`, 70,080 rows", cost, "", "", "")
        # Flink reads a partition with one task, so it gets one for each core.
        once(["csvload", path, "-topic", "parallel", "-partitions", str(os.cpu_count())])
        first, second = timed(["pass1", "-input-topic", "parallel", "-keys", "key", "-aggr", "value"]), timed(["pass2", "-M", "20000", "-out", OURS])
        flink = once(["java", "-Xmx4g", "-Dfile.encoding=UTF-8", "-cp", f"{HOME}/flink/*", "bench/FlinkJob.java", address, "parallel", "20000"], THEIRS)
        check(math.isclose(lines(THEIRS), 20_000, rel_tol=0.05), "the size of Flink's sample")
        both = Cost(first.wall + second.wall, first.cpu + second.cpu, max(first.megabytes, second.megabytes))
        compare("both passes, 20M rows", both, "Flink batch SQL", flink)


def state() -> None:
    states.compare(data("short", scaled(20_000_000)), scaled(20_000_000), ARGS.repeats, WORK)


def registry() -> None:
    registered.compare(scaled(5_000_000), ARGS.repeats, WORK)


def sketch() -> None:
    header("Distinct count and three quantiles in 250 groups, 20M rows of CSV", "Program", "Cost", "Mean error of the count", "Mean error of the quantiles")
    path = data("threekeys", scaled(20_000_000))

    def read(path: str) -> dict[str, list[float]]:
        with open(path, newline="") as file:
            return {group["key"]: [float(group["users"]), *json.loads(group["quantiles"])] for group in csv.DictReader(file)}

    once([*PEER, "duckdb", "exact", path, "key", "0", THEIRS])
    exact = read(THEIRS)
    peer = timed([*PEER, "duckdb", "sketch", path, "key", "0", THEIRS])
    results = [("DuckDB", peer, read(THEIRS))]
    for flag in "-tdigest", "-kll":
        ours = timed(["strata", "sketch", path, "-keys", "key", "-hll", "user", flag, "value", "-ranks", "0.5,0.9,0.99", "-json"], OURS)
        with open(OURS) as file:
            groups = {g["key"]["key"]: [m["estimate"] for s in g["sketches"].values() for m in s.values()] for g in map(json.loads, file)}
        results.append((f"Strata, `{flag}` ({peer.wall / ours.wall:.1f}x)", ours, groups))
    for name, cost, answers in results:
        errors = [sum(abs(answers[key][i] / truth[i] - 1) for key, truth in exact.items()) / len(exact) for i in range(4)]
        row(name, cost, f"{errors[0]:.1%}", ", ".join(f"{error:.3%} at {rank}" for error, rank in zip(errors[1:], (0.5, 0.9, 0.99))))


def sql() -> None:
    header("SQL on 5M rows", "Query", "Slow route", "Quick route", "Ratio")
    path, part = data("short", scaled(5_000_000)), f"{WORK}/part.csv"
    once([*sample(path, "key", scaled(50_000))[:-1], part])
    served = subprocess.Popen(["strata-sql", "-table", f"t={path}", "-sample", f"s={part}", "-listen", ":19601"], stderr=subprocess.PIPE)

    def psql(port: int, text: str) -> list[str]:
        return ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-U", "postgres", "-p", str(port), "-c", text]

    def compare(label: str, slow: list[str], quick: list[str], tolerance: float) -> None:
        costs, answers = (timed(slow, THEIRS), timed(quick, OURS)), []
        for out in THEIRS, OURS:
            with open(out) as file:
                answers.append([float(line.replace("|", ",").split(",")[-1]) for line in file if line.strip()[-1].isdigit()])
        errors = [abs(got / want - 1) for want, got in zip(*answers, strict=True)]
        check(len(errors) == 73 and max(errors) <= tolerance, label)
        row(label + (f" (mean error {sum(errors) / len(errors):.2%})" if tolerance > 1e-6 else ""), *(f"{cost.wall:.3g} s" for cost in costs), f"{costs[0].wall / costs[1].wall:.1f}x")

    try:
        check(b"Serving" in served.stderr.readline(), "the server did not start")
        with server("scripts/postgres", "stop", "19600"):
            once(psql(19600, "CREATE EXTENSION postgres_fdw; CREATE SERVER strata FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '19601', fetch_size '10000');"
                      "CREATE USER MAPPING FOR postgres SERVER strata; IMPORT FOREIGN SCHEMA public FROM SERVER strata INTO public"))
            count = "SELECT key, count(*) FROM %s GROUP BY 1 ORDER BY 1"
            compare("count by group in postgres_fdw: rows fetched, or pushed down", psql(19600, count % "(SELECT key FROM t OFFSET 0) f"), psql(19600, count % "t"), 0)
        average = "SELECT key, avg(value) AS v FROM %s GROUP BY 1 ORDER BY 1"
        compare("average by group from the server: exact, or on a 1% sample", psql(19601, average % "t"), psql(19601, average % "s"), 0.1)
        compare("the same from the files", *(["strata-sql", "-format", "csv", flag, f"x={file}", average % "x"] for flag, file in (("-table", path), ("-sample", part))), 0.1)
        exact = ["strata-sql", "-format", "csv", "-table", f"x={path}", average % "x"]
        compare("the exact average from the file: DuckDB's own reader, or `strata-sql`", [*PEER, "duckdb", "average", path, "key", "0", "/dev/stdout"], exact, 1e-9)
    finally:
        served.terminate()


def estimates() -> None:
    dashboards.section(HOME, WORK, scaled, timed)


try:
    for section in files, balanced, scaling, workers, options, state, expressions, store, kafka, registry, sketch, sql, estimates:
        if section.__name__ in ARGS.sections or not ARGS.sections:
            section()
finally:
    shutil.rmtree(WORK)

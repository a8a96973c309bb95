"""pass1 on Avro and Protobuf, beside a consumer that only decodes."""

import json
import math
import os
import subprocess

from timing import best, check, header, once, row

BROKER, REGISTRY = "127.0.0.1:19500", "127.0.0.1:19581"


def compare(rows: int, repeats: int, work: str) -> None:
    header(f"Topics with registered schemas, {rows:,} orders of 11 fields", "Format", "`pass1`", "franz-go, only decoding", "Ratio of CPU", "`pass2`")
    os.environ.update(KAFKA_PORT=BROKER.split(":")[1], KAFKA_DIR=f"{work}/kafka", STRATA_IP=BROKER)
    registry = subprocess.Popen(["framed", "registry", REGISTRY])
    try:
        once(["scripts/kafka", "start"])
        for topic, name, shop, total in ("avro", "Avro, hamba/avro", "Shop", "Total"), ("protobuf", "Protobuf, generated code", "shop", "total"):
            once(["framed", "produce", BROKER, topic, str(rows)])
            peer = best(["framed", "consume", BROKER, topic, str(rows)], repeats, f"{work}/mean")
            first = best(["pass1", "-input-topic", topic, "-schema-registry", REGISTRY, "-keys", shop, "-aggr", total, "-json"], repeats, f"{work}/strata")
            with open(f"{work}/strata") as strata, open(f"{work}/mean") as mean:
                sums = [stratum["count"] * stratum["aggr"][total]["mean"] for stratum in map(json.loads, strata)]
                check(math.isclose(sum(sums) / rows, float(mean.read())), name)
            row(name, first, peer, f"{peer.cpu / first.cpu:.1f}x", best(["pass2", "-M", str(min(rows, 20_000))], repeats))
    finally:
        registry.terminate()
        once(["scripts/kafka", "clean"])

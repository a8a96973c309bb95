"""What the checks of all formats share. Each takes the registry's URL and a number of cases."""

import datetime
import json
import math
import os
import random
import subprocess
import sys
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.serialization import MessageField, SerializationContext

Row = dict[str, Any]
URL, CASES = sys.argv[1], int(sys.argv[2])
REGISTRY = SchemaRegistryClient({"url": URL})
PRODUCER = Producer({"bootstrap.servers": os.environ["STRATA_IP"], "linger.ms": 0})
ADMIN = AdminClient({"bootstrap.servers": os.environ["STRATA_IP"]})
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
WORDS = ["", "NA", "null", "Köln", 'a "b", c', "two\nlines", "\\", " x ", "😀", "007", "\x00", "long " * 40]


def run(*words: str) -> str:
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{words}: {done.stderr}"
    return done.stdout


def settings(topic: str, schema: Schema, in_header: bool) -> Row:
    """Configures a serialiser. This registry tells a schema's GUID only once it has the schema."""
    if not in_header:
        return {"subject.name.strategy.type": "TOPIC"}
    SchemaRegistryClient({"url": URL}).register_schema(f"{topic}-value", schema)
    return {"subject.name.strategy.type": "TOPIC", "schema.id.serializer": header_schema_id_serializer, "auto.register.schemas": False}


def context(topic: str) -> SerializationContext:
    return SerializationContext(topic, MessageField.VALUE, [])


def produce(topic: str, messages: Iterable[tuple[bytes, SerializationContext]]) -> None:
    ADMIN.create_topics([NewTopic(topic, 2)])[topic].result()
    for index, (message, sent) in enumerate(messages):
        PRODUCER.produce(topic, message, partition=index % 2, headers=sent.headers)
    assert PRODUCER.flush(60) == 0


def integer(rng: random.Random, bits: int, signed: bool = True) -> int:
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return rng.choice([low, high, 0, rng.randint(low, high) >> rng.randrange(bits), rng.randint(0, 200)])


def real(rng: random.Random) -> float:
    return rng.choice([0.0, math.inf, math.nan, 1e-30, rng.gauss(0, 1), rng.gauss(0, 1e9), round(rng.uniform(0, 99), 2)])


def comparable(value: Any) -> Any:
    """Makes NaN equal to itself, and a map from Arrow equal to a dict."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):
            return comparable(dict(value))
        return [comparable(item) for item in value]
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def without_nanos(kind: pa.DataType) -> pa.DataType:
    """Python has microseconds only."""
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        return pa.timestamp("us", kind.tz)
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, without_nanos(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(without_nanos(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, without_nanos(field.type)) for field in kind])
    return kind


def check_sample(path: str, expected: list[Row], what: str) -> None:
    table = pq.read_table(path).drop_columns(["_stratum", "_stratum_rows", "_weight"]).sort_by("id")
    table = table.cast(pa.schema([(field.name, without_nanos(field.type)) for field in table.schema]))
    assert len(table) == len(expected), f"{what}: {len(table)} rows of {len(expected)}"
    assert set(table.column_names) == {name for row in expected for name in row}, f"{what}: columns {table.column_names}"
    for got, want in zip(table.to_pylist(), expected):
        for name, value in got.items():
            assert comparable(value) == comparable(want.get(name)), f"{what}, row {want['id']}, {name}: {value!r}, want {want.get(name)!r}"


def check_topic(topic: str, expected: list[Row]) -> None:
    """Holds pass 1 to the means by shop, and a sample of everything to the rows."""
    printed = run("pass1", "-input-topic", topic, "-keys", "shop", "-aggr", "amount", "-json", "-schema-registry", URL)
    strata = [json.loads(line) for line in printed.splitlines()]
    assert sum(stratum["count"] for stratum in strata) == len(expected), topic
    for stratum in strata:
        amounts = [row["amount"] for row in expected if row["shop"] == stratum["key"]["shop"]]
        assert math.isclose(stratum["aggr"]["amount"]["mean"], math.fsum(amounts) / len(amounts), abs_tol=1e-12), f"{topic}: {stratum}"
    run("pass2", "-M", "100%", "-out", f"{topic}.parquet", "-schema-registry", URL)
    check_sample(f"{topic}.parquet", expected, topic)

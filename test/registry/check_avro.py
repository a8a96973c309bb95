"""Generates Avro schemas that evolve, and holds Strata to fastavro's reading of Confluent's messages."""

import copy
import datetime
import decimal
import io
import json
import random
import uuid
from typing import Any

import fastavro
from common import CASES, EPOCH, REGISTRY, WORDS, Row, check_sample, check_topic, context, integer, produce, real, run, settings
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroSerializer

decimal.getcontext().prec = 60
LOGICAL = [("int", "date"), ("int", "time-millis"), ("long", "time-micros"), ("long", "timestamp-millis"), ("long", "timestamp-micros"),
           ("long", "local-timestamp-millis"), ("long", "local-timestamp-micros"), ("string", "uuid"), ("long", "made-up")]
DEFAULTS = [("long", -7), ("string", "né"), ("double", 2.5), ("boolean", True), (["null", "int"], None), (["string", "null"], ""),
            ({"type": "array", "items": "int"}, [1, 2])]


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng, self.count = random.Random(seed), 0
        self.named: dict[str, Any] = {}

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def define(self, kind: str, **members: Any) -> Any:
        name = self.rng.choice(["a.b.", "c."]) + self.name("T")
        self.named[name] = {"type": kind, "name": name, **members}
        return self.named[name]

    def fields(self, depth: int) -> list[Row]:
        return [{"name": self.name("f"), "type": self.type(depth)} for _ in range(self.rng.randint(1, 6))]

    def type(self, depth: int, may_be_union: bool = True) -> Any:
        rng = self.rng
        match rng.choice(["plain", "plain", "logical", "decimal", "enum", "fixed", "again", "optional"] + ["record", "record", "array", "map"] * (depth < 3)):
            case "logical":
                return dict(zip(["type", "logicalType"], rng.choice(LOGICAL)))
            case "decimal":
                precision = rng.randint(1, 38)
                digits = {"logicalType": "decimal", "precision": precision, "scale": rng.randint(0, precision)}
                return {"type": "bytes", **digits} if rng.random() < 0.7 else self.define("fixed", size=16, **digits)
            case "enum":
                return self.define("enum", symbols=["RED", "GREEN", "NA"])
            case "fixed":
                return self.define("fixed", size=rng.randint(1, 20))
            case "again" if self.named:
                return rng.choice(list(self.named))
            case "optional" if may_be_union:
                return rng.sample(["null", self.type(depth, False)], 2)
            case "record":
                return self.define("record", fields=self.fields(depth + 1))
            case "array":
                return {"type": "array", "items": self.type(depth + 1)}
            case "map":
                return {"type": "map", "values": self.type(depth + 1)}
        return rng.choice(["boolean", "int", "long", "float", "double", "string", "bytes"])

    def evolve(self, kind: Any) -> None:
        """Changes the records within a type as backward compatibility allows."""
        if isinstance(kind, list):
            for branch in kind:
                self.evolve(branch)
        elif isinstance(kind, dict) and kind["type"] == "record":
            self.named[kind["name"]] = kind
            for field in kind["fields"]:
                self.evolve(field["type"])
                if field["type"] == "int" and self.rng.random() < 0.5:
                    field["type"] = self.rng.choice(["long", "double"])
                if field["name"].startswith("f") and self.rng.random() < 0.2:
                    field["aliases"], field["name"] = [field["name"]], self.name("renamed")
            for added, default in self.rng.sample(DEFAULTS, self.rng.randint(0, 2)):
                kind["fields"].insert(self.rng.randint(0, len(kind["fields"])), {"name": self.name("added"), "type": added, "default": default})
            # Named types must stay before their uses.
            kind["fields"].sort(key=lambda field: field["type"] != "string")
        elif isinstance(kind, dict):
            self.evolve(kind.get("items", kind.get("values")))

    def resolve(self, kind: Any) -> Row:
        return self.named.get(kind, {"type": kind}) if isinstance(kind, str) else kind

    def value(self, kind: Any) -> Any:
        rng = self.rng
        if isinstance(kind, list):
            return self.value(rng.choice(kind))
        kind = self.resolve(kind)
        moment = EPOCH + datetime.timedelta(microseconds=rng.randint(-3 * 10**15, 6 * 10**15))
        match kind.get("logicalType", "made-up").replace("made-up", kind["type"]):
            case "record":
                return {field["name"]: self.value(field["type"]) for field in kind["fields"]}
            case "array":
                return [self.value(kind["items"]) for _ in range(rng.randrange(3))]
            case "map":
                return {key: self.value(kind["values"]) for key in rng.sample(WORDS, rng.randrange(3))}
            case "decimal":
                return decimal.Decimal(rng.choice([-1, 1]) * rng.randrange(10 ** rng.randint(0, kind["precision"]))).scaleb(-kind["scale"])
            case "enum":
                return rng.choice(kind["symbols"])
            case "fixed" | "bytes":
                return rng.randbytes(kind.get("size", rng.randrange(4)))
            case "time-millis" | "time-micros":
                return moment.time()
            case "local-timestamp-millis" | "local-timestamp-micros":
                return moment.replace(tzinfo=None)
            case simple:
                return {"null": None, "boolean": rng.random() < 0.5, "int": integer(rng, 32), "long": integer(rng, 64), "float": real(rng), "double": real(rng),
                        "string": rng.choice(WORDS), "uuid": str(uuid.UUID(int=rng.getrandbits(128))), "date": moment.date()}.get(simple, moment)

    def expected(self, kind: Any, value: Any) -> Any:
        if value is None:
            return None
        kind = self.resolve(next(branch for branch in kind if branch != "null") if isinstance(kind, list) else kind)
        match kind["type"]:
            case "record":
                return {field["name"]: self.expected(field["type"], value[field["name"]]) for field in kind["fields"]}
            case "array":
                return [self.expected(kind["items"], item) for item in value]
            case "map":
                return [(key, self.expected(kind["values"], item)) for key, item in value.items()]
        return str(value) if isinstance(value, uuid.UUID) else value

    def flatten(self, kind: Any, value: Any, path: str = "") -> Row:
        inner = self.resolve(next(branch for branch in kind if branch != "null") if isinstance(kind, list) else kind)
        if inner["type"] != "record":
            return {path[1:]: self.expected(kind, value)}
        parts = [self.flatten(field["type"], value and value[field["name"]], f"{path}.{field['name']}") for field in inner["fields"]]
        return {name: cell for part in parts for name, cell in part.items()}


def check(seed: int) -> None:
    g, topic = Generator(seed), f"avro{seed}"
    shared = g.define("record", fields=g.fields(2))
    REGISTRY.register_schema(f"{topic}-shared", Schema(json.dumps(shared), "AVRO"))
    references = [SchemaReference(shared["name"], f"{topic}-shared", 1)]
    common = [{"name": name, "type": kind} for name, kind in [("id", "long"), ("shop", "string"), ("amount", "double"), ("shared", shared["name"])]]
    schema = {"type": "record", "name": "Sale", "fields": common + g.fields(0) + g.fields(0)}
    in_header = seed % 4 == 3
    messages, written = [], []
    for version in range(2):
        if version > 0:
            schema = copy.deepcopy(schema)
            g.evolve(schema)
        names: Row = {}
        fastavro.parse_schema(shared, names)
        parsed = fastavro.parse_schema(schema, names)
        registered = Schema(json.dumps(schema), "AVRO", references)
        serialise = AvroSerializer(REGISTRY, registered, conf=settings(topic, registered, in_header))
        for _ in range(30):
            record, sent = g.value(schema) | {"id": len(messages), "shop": g.rng.choice(WORDS), "amount": g.rng.gauss(50, 20)}, context(topic)
            messages.append((serialise(record, sent), sent))
            written.append(parsed)
    records = [fastavro.schemaless_reader(io.BytesIO(message[0 if in_header else 5:]), own, parsed) for (message, _), own in zip(messages, written)]
    produce(topic, messages)
    expected = [g.flatten(schema, record) for record in records]
    check_topic(topic, expected)

    # A file has its schema whole.
    whole = copy.deepcopy(schema)
    whole["fields"].insert(0, {"name": "first", "type": ["null", shared], "default": None})
    with open(f"{topic}.avro", "wb") as file:
        fastavro.writer(file, whole, records, codec=["null", "deflate", "bzip2"][seed % 3], sync_interval=g.rng.choice([1, 500, 16000]))
    with open(f"{topic}.avro", "rb") as file:
        expected = [g.flatten(whole, record) for record in fastavro.reader(file)]
    run("strata", "sample", f"{topic}.avro", "-keys", "shop", "-aggr", "amount", "-M", "100%", "-out", "file.parquet")
    check_sample("file.parquet", expected, f"{topic}.avro")


for case in range(CASES):
    check(case)
print(CASES, "cases agree")

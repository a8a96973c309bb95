"""Holds Strata to the objects that Confluent's serialiser frames, under schemas that gain a member."""

import json
import random

from common import CASES, REGISTRY, check_topic, context, produce, settings
from confluent_kafka.schema_registry import Schema
from confluent_kafka.schema_registry.json_schema import JSONSerializer


def check(seed: int) -> None:
    rng, topic = random.Random(seed), f"json{seed}"
    members = {"id": {"type": "integer"}, "shop": {"type": "string"}, "amount": {"type": "number"}}
    messages, expected = [], []
    for version in range(2):
        schema = {"title": "Sale", "type": "object", "properties": members | {"buyer": {"type": "object"}} if version else members}
        registered = Schema(json.dumps(schema), "JSON")
        serialise = JSONSerializer(registered, REGISTRY, conf=settings(topic, registered, in_header=seed % 2 == 1))
        for _ in range(500):
            row, age, sent = {"id": len(messages), "shop": rng.choice(["Köln", 'a "b"']), "amount": rng.gauss(50, 20)}, rng.randint(18, 99), context(topic)
            messages.append((serialise(row | {"buyer": {"age": age}} if version else row, sent), sent))
            expected.append(row | {"buyer.age": age if version else None})
    produce(topic, messages)
    check_topic(topic, expected)


for case in range(CASES):
    check(case)
print(CASES, "cases agree")

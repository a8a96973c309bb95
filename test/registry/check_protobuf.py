"""Generates .proto files that evolve, and holds Strata to Google's reading of Confluent's messages."""

import datetime
import importlib.resources
import json
import pathlib
import random
import re
import struct
from typing import Any

from common import CASES, EPOCH, REGISTRY, WORDS, Row, check_topic, context, integer, produce, real
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from grpc_tools import protoc

KEYS = "int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string".split()
KNOWN = ["google.protobuf." + name for name in "Timestamp DoubleValue Int64Value StringValue BytesValue Struct".split()]
IMPORTS = "".join(f'import "google/protobuf/{name}.proto";\n' for name in ["timestamp", "wrappers", "struct"])
DEFAULTS = {"int32": "-5", "uint64": "0xff", "double": "-inf", "float": "0.1", "bool": "true", "string": r'"a\"\303\251"', "bytes": r'"\000\'\377"'}
HEADS = {"proto2": 'syntax = "proto2";', "proto3": 'syntax = "proto3";', "edition": 'edition = "2023";'}


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng, self.count = random.Random(seed), 0
        self.syntax = list(HEADS)[seed % 3]

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def field(self, kinds: list[str], in_oneof: bool = False) -> str:
        rng, name = self.rng, self.name("f")
        kind = rng.choice(rng.choice([KEYS + ["float", "double", "bytes"]] * 2 + [KNOWN, kinds, kinds]))
        number = self.count * rng.choice([1, 1, 1, 100_000]) + 10
        label, options = "optional" if self.syntax == "proto2" else "", ""
        match "" if in_oneof else rng.choice(["plain", "plain", "repeated", "map", "other"]):
            case "":
                label = ""
            case "repeated":
                label = "repeated"
                if kind in KEYS[:-1] and self.syntax != "edition":
                    options = f"[packed = {rng.choice(['true', 'false'])}]"
            case "map":
                label, kind = "", f"map<{rng.choice(KEYS)}, {kind}>"
            case "other" if self.syntax == "proto3":
                label = "optional"
            case "other" if self.syntax == "edition" and kind in KEYS:
                options = "[features.field_presence = IMPLICIT]"
            case "other" if kind in DEFAULTS:
                options = f"[default = {DEFAULTS[kind]}]"
        return f"{label} {kind} {name} = {number} {options};\n"

    def body(self, kinds: list[str], depth: int) -> str:
        text = ""
        if depth < 2 and self.rng.random() < 0.6:
            inner = self.name("M")
            text, kinds = f"message {inner} {{\n{self.body(kinds, depth + 1)}}}\n", kinds + [inner] * 2
        text += "".join(self.field(kinds) for _ in range(self.rng.randint(1, 5)))
        if self.rng.random() < 0.5:
            text += f"oneof {self.name('o')} {{\n{''.join(self.field(kinds, True) for _ in range(3))}}}\n"
        return text

    def scalar(self, field: FieldDescriptor) -> Any:
        rng = self.rng
        if field.type == field.TYPE_BYTES:
            return rng.randbytes(rng.randrange(4))
        return {field.CPPTYPE_INT32: integer(rng, 32), field.CPPTYPE_INT64: integer(rng, 64), field.CPPTYPE_UINT32: integer(rng, 32, False),
                field.CPPTYPE_UINT64: integer(rng, 64, False), field.CPPTYPE_BOOL: rng.random() < 0.5, field.CPPTYPE_ENUM: rng.choice([0, 1, -4]),
                field.CPPTYPE_STRING: rng.choice(WORDS)}.get(field.cpp_type, real(rng))

    def fill(self, message: Any) -> None:
        rng = self.rng
        message.SetInParent()
        if message.DESCRIPTOR.name == "Timestamp":
            message.seconds, message.nanos = rng.randint(-3 * 10**9, 6 * 10**9), 1000 * rng.randrange(10**6)
            return
        if message.DESCRIPTOR.name == "Struct":
            message.update({word: rng.choice([None, 1.5, True, word, [1, {"a": []}], {}]) for word in rng.sample(WORDS, 2)})
            return
        for field in message.DESCRIPTOR.fields:
            for _ in range(rng.randrange(3) if field.is_repeated else rng.random() < 0.75):
                held = getattr(message, field.name)
                if is_map(field):
                    key, item = field.message_type.fields
                    self.fill(held[self.scalar(key)]) if item.message_type else held.update({self.scalar(key): self.scalar(item)})
                elif field.message_type:
                    self.fill(held.add() if field.is_repeated else held)
                elif field.is_repeated:
                    held.append(self.scalar(field))
                else:
                    setattr(message, field.name, self.scalar(field))


def is_map(field: FieldDescriptor) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


class JSON:
    """Equals any text that has its content."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and json.loads(other) == self.content

    def __init__(self, content: Any) -> None:
        self.content = content


def one(field: FieldDescriptor, value: Any) -> Any:
    if field.enum_type:
        return field.enum_type.values_by_number[value].name
    if field.message_type is None:
        return value
    if field.message_type.name == "Timestamp":
        return EPOCH + datetime.timedelta(seconds=value.seconds, microseconds=value.nanos // 1000)
    if field.message_type.name == "Struct":
        return JSON(json_format.MessageToDict(value))
    if field.message_type.full_name in KNOWN:
        return value.value
    return {member.name: member_of(member, value) for member in field.message_type.fields}


def member_of(field: FieldDescriptor, message: Message) -> Any:
    value = getattr(message, field.name)
    if is_map(field):
        return [(key, one(field.message_type.fields[1], value[key])) for key in value]
    if field.is_repeated:
        return [one(field, item) for item in value]
    return None if field.has_presence and not field.has_default_value and not message.HasField(field.name) else one(field, value)


def flatten(kind: Descriptor, message: Any, path: str = "") -> Row:
    row = {}
    for field in kind.fields:
        if field.message_type and not field.is_repeated and field.message_type.full_name not in KNOWN:
            is_set = message is not None and message.HasField(field.name)
            row |= flatten(field.message_type, getattr(message, field.name) if is_set else None, f"{path}{field.name}.")
        else:
            row[path + field.name] = None if message is None else member_of(field, message)
    return row


def compiled(name: str, root: str) -> Any:
    assert protoc.main(["protoc", "-I.", f"-I{importlib.resources.files('grpc_tools') / '_proto'}", "--include_imports", "-oset", name]) == 0
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(pathlib.Path("set").read_bytes()).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(root))


def check(seed: int) -> None:
    g, topic = Generator(seed), f"protobuf{seed}"
    head, label = HEADS[g.syntax] + "\n" + IMPORTS, "optional" if g.syntax == "proto2" else ""
    shared = f"{head}package shop.common;\nenum Color {{ RED = 0; NA = 1; BLUE = -4; }}\nmessage Shared {{\n{g.body(['Color'], 1)}}}\n"
    pathlib.Path(f"{topic}_shared.proto").write_text(shared)
    REGISTRY.register_schema(f"{topic}-text-shared", Schema(shared, "PROTOBUF"))
    references = [SchemaReference(f"{topic}_shared.proto", f"{topic}-text-shared", 1)]
    kinds = ["common.Color", ".shop.common.Shared"]
    body = f"{label} int64 id = 1; {label} string shop = 2; {label} double amount = 3;\n{g.body(kinds, 0)}{g.body(kinds, 0)}"
    outline, root = g.rng.choice([("message Sale {%s}", "Sale"), ("message A {} message B { message C {} message Sale {%s} }", "B.Sale")])
    messages, reframed, expected = [], [], []
    for version in range(2):
        if version > 0:
            body = body.replace("double amount = 3", "double amount = 3; " + g.field(kinds)[:-2])
        # The older schema has another name for a field.
        text = f'{head}import "{topic}_shared.proto";\npackage shop.sales;\n' + outline % re.sub(r"\bshop =", "shop =" if version else "store =", body)
        pathlib.Path("sale.proto").write_text(text)
        sale = compiled("sale.proto", "shop.sales." + root)
        serialise = ProtobufSerializer(sale, REGISTRY, {"subject.name.strategy.type": "TOPIC"})
        deserialise = ProtobufDeserializer(sale, {"subject.name.strategy.type": "TOPIC"})
        # The serialiser registers a descriptor, of which Confluent's own registry gives back the text.
        text_id = REGISTRY.register_schema(f"{topic}-text-value", Schema(text, "PROTOBUF", references))
        for _ in range(30):
            message, sent = sale(), context(topic)
            g.fill(message)
            message.MergeFrom(sale(id=len(messages), amount=g.rng.gauss(50, 20), **{"shop" if version else "store": g.rng.choice(WORDS)}))
            message.id = len(messages)
            framed = serialise(message, sent)
            if g.rng.random() < 0.3:  # Two messages end to end are one.
                other = sale()
                g.fill(other)
                other.id, other.amount = message.id, 1.5
                framed += other.SerializeToString()
            messages.append((framed, sent))
            reframed.append((struct.pack(">bI", 0, text_id) + framed[5:], sent))
            row = flatten(sale.DESCRIPTOR, deserialise(framed, sent))
            expected.append({"shop" if name == "store" else name: cell for name, cell in row.items()})
    for name, these in [(topic, messages), (f"{topic}-text", reframed)]:
        produce(name, these)
        check_topic(name, expected)


for case in range(CASES):
    check(case)
print(CASES, "cases agree")

"""Makers of Avro schemas, values and files, by fastavro and by the specification."""

import io
import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa

SYNC = b"0123456789abcdef"


def record(name="row", /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": type_} for key, type_ in fields.items()]}


def logical(storage, name, /, **attributes):
    return {"type": storage, "logicalType": name, **attributes}


def array_of(items):
    return {"type": "array", "items": items}


def long(number):
    rest, out = (number << 1) ^ (number >> 63), b""
    while rest >= 128:
        rest, out = rest >> 7, out + bytes([rest & 127 | 128])
    return out + bytes([rest])


def sized(data):
    return long(len(data)) + data


def by_hand(schema, *blocks, codec="null", metadata=()):
    """Each block is its count of rows and its stored bytes."""
    entries = {"avro.schema": json.dumps(schema), "avro.codec": codec, **dict(metadata)}
    pairs = b"".join(sized(key.encode()) + sized(value.encode()) for key, value in entries.items())
    body = b"".join(long(count) + sized(data) + SYNC for count, data in blocks)
    Path("a.avro").write_bytes(b"Obj\1" + long(len(entries)) + pairs + long(0) + SYNC + body)
    return "a.avro"


def by_fastavro(schema, rows, path="a.avro", **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        fastavro.writer(file, schema, rows, **options)
    return path


def fastavro_reader(path):
    return fastavro.reader(io.BytesIO(Path(path).read_bytes()))


# Avro's leaf types, each with a maker of values.
LEAVES = [
    ("null", lambda rng: None),
    ("boolean", lambda rng: rng.random() < 0.5),
    ("int", lambda rng: rng.choice([-(2**31), 2**31 - 1, rng.randint(-300, 300)])),
    ("long", lambda rng: rng.choice([-(2**63), 2**63 - 1, rng.randint(-(2**63), 2**63 - 1) >> rng.randrange(64)])),
    ("float", lambda rng: rng.choice([0.5, float("inf"), -3.25])),
    ("double", lambda rng: rng.choice([rng.random(), 5e-324])),
    ("bytes", lambda rng: rng.randbytes(rng.randrange(70))),
    ("string", lambda rng: rng.choice(["", "é😀", "x" * rng.randrange(200)])),
    ({"type": "fixed", "size": 3}, lambda rng: rng.randbytes(3)),
    ({"type": "enum", "symbols": ["a", "bb", "c"]}, lambda rng: rng.choice(["a", "bb", "c"])),
    (logical("string", "uuid"), lambda rng: uuid.UUID(int=rng.getrandbits(128))),
    (logical("int", "date"), lambda rng: date.fromordinal(rng.randint(1, 3_652_059))),
    (logical("int", "time-millis"), lambda rng: time(rng.randrange(24), 5, 6, 1000 * rng.randrange(1000))),
    (logical("long", "time-micros"), lambda rng: time(23, 59, 59, rng.randrange(10**6))),
    (logical("long", "timestamp-millis"), lambda rng: datetime(rng.randint(1, 9999), 1, 2, 3, 4, 5, 6000, UTC)),
    (logical("long", "timestamp-micros"), lambda rng: datetime(rng.randint(1, 9999), 1, 2, 3, 4, 5, 6, UTC)),
    (logical("long", "local-timestamp-millis"), lambda rng: datetime(rng.randint(1, 9999), 1, 2, 3, 4, 5, 6000)),
    (logical("long", "local-timestamp-micros"), lambda rng: datetime(rng.randint(1, 9999), 1, 2, 3, 4, 5, 6)),
    (logical("fixed", "decimal", size=5, precision=9, scale=2), lambda rng: random_decimal(rng, 9, 2)),
    (logical("bytes", "decimal", precision=38, scale=4), lambda rng: random_decimal(rng, 38, 4)),
    (logical("bytes", "decimal", precision=76), lambda rng: random_decimal(rng, 76, 0)),
]


def random_decimal(rng, precision, scale):
    most = 10 ** rng.randint(1, precision) - 1
    return Decimal(f"{rng.choice([most, -most, rng.randint(-most, most)])}e-{scale}")


def random_avro_type(rng, depth, kinds=("array", "map", "record", "optional", "union", "leaf", "leaf")):
    """A schema, and a function that makes a value as fastavro takes it and as inlay gives it."""
    name = f"t{rng.getrandbits(48)}"
    match rng.choice(kinds) if depth else "leaf":
        case "array" | "map" as kind:
            item, make = random_avro_type(rng, depth - 1)

            def make_items():
                pairs = [make() for _ in range(rng.choice([0, 1, 4]))]
                sides = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
                return sides if kind == "array" else [dict(zip("abcé", side, strict=False)) for side in sides]

            return {"type": kind, "items" if kind == "array" else "values": item}, make_items
        case "record":
            fields = {f"f{i}": random_avro_type(rng, depth - 1) for i in range(rng.randint(1, 4))}

            def make_record():
                pairs = {key: make() for key, (_, make) in fields.items()}
                return [{key: pair[side] for key, pair in pairs.items()} for side in (0, 1)]

            return record(name, **{key: type_ for key, (type_, _) in fields.items()}), make_record
        case "optional":
            type_, make = random_avro_type(rng, depth, ["array", "map", "leaf", "leaf"])
            branches = [type_] if type_ == "null" else rng.sample(["null", type_], 2)
            return branches, lambda: (None, None) if rng.random() < 0.3 else make()
        case "union":
            inner, make = random_avro_type(rng, depth, ["record"])

            def make_branch():
                choices = [("long", 7, 7), ("string", "s", "s"), (inner["name"], *make())]
                branch, given, read = rng.choice(choices)
                struct = {other: read if other == branch else None for other, _, _ in choices}
                return (None, None) if rng.random() < 0.2 else ((branch, given), struct)

            return rng.sample(["null", "long", "string", inner], 4), make_branch
    type_, make = rng.choice(LEAVES)
    is_named = isinstance(type_, dict) and type_["type"] in ("fixed", "enum")
    return type_ | {"name": name} if is_named else type_, lambda: [make(rng)] * 2


def as_stored(scalar):
    """The value as fastavro gives it. Python has no nanoseconds, so those and durations are plain numbers."""
    type_ = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_dictionary(type_):
        return as_stored(scalar.value)
    if pa.types.is_struct(type_):
        return {name: as_stored(value) for name, value in scalar.items()}
    if pa.types.is_map(type_):
        pairs = [as_stored(entry) for entry in scalar.values]
        return {pair["key"]: pair["value"] for pair in pairs} if type_.key_type == pa.string() else pairs
    if type_.num_fields:
        return [as_stored(item) for item in scalar.values]
    if pa.types.is_duration(type_) or getattr(type_, "unit", "") == "ns":
        return scalar.value
    value = scalar.as_py()
    if type_ == pa.uint64():
        return Decimal(value)
    return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value


def stored_rows(table):
    columns = [[as_stored(scalar) for scalar in column] for column in table.columns]
    return [dict(zip(table.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


def big_decimal(unscaled, scale):
    return sized(sized(unscaled.to_bytes(unscaled.bit_length() // 8 + 1, signed=True)) + long(scale))

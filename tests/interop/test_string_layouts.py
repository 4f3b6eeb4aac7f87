"""Every format's writer takes strings in each of Arrow's layouts, and checks them."""

import random
from pathlib import Path

import pyarrow as pa
import pytest

import product

pytestmark = pytest.mark.usefixtures("in_empty_folder")

FORMATS = ["avro", "orc", "csv", "jsonl"]


def table_of(layout: pa.DataType) -> pa.Table:
    """Values of every size around the limits of inline views and of copies in one piece, in a slice."""
    rng = random.Random(1)
    texts = [
        "".join(rng.choices('abcdefgh"é', k=rng.choice([1, 4, 12, 13, rng.randrange(1, 70)]))) for _ in range(1500)
    ]
    maps = [[(text, text), (text + "2", None)] for text in texts]
    columns = {
        "n": range(len(texts)),
        "s": pa.array([None if rng.random() < 0.1 else text for text in texts], layout),
        "d": pa.DictionaryArray.from_arrays([i % 3 for i in range(len(texts))], pa.array(texts[:3], layout)),
        "m": pa.array(maps, pa.map_(layout, layout)),
    }
    return pa.table(columns).slice(7)


@pytest.mark.parametrize("layout", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("extension", FORMATS)
def test_the_layout_changes_no_value(extension, layout):
    if extension == "orc":
        product.require_connector("orc")
    product.write(table := table_of(layout), f"a.{extension}")
    product.write(table_of(pa.string()), f"b.{extension}")
    assert extension == "avro" or Path(f"a.{extension}").read_bytes() == Path(f"b.{extension}").read_bytes()
    for strings in ("offsets", "view"):
        got = product.read(f"a.{extension}", columns=["s", "d"], strings=strings)
        got.validate(full=True)
        assert got.to_pylist() == table.select(["s", "d"]).to_pylist()


@pytest.mark.parametrize("extension", ["avro", "orc"])
def test_a_child_whose_rows_reach_past_its_bytes_is_refused(extension):
    if extension == "orc":
        product.require_connector("orc")
    offsets = pa.array([0, 1000, 1], pa.int32()).buffers()[1]
    items = pa.Array.from_buffers(pa.binary(), 2, [None, offsets, pa.py_buffer(b"x")])
    with pytest.raises(product.InlayError, match="offsets lie outside"):
        product.write(pa.table({"c": pa.ListArray.from_arrays([0, 1], items)}), f"a.{extension}")

"""Plans a scan on the driver, and runs its splits on the executors."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

import inlay

from .. import _inlay
from ..options import ArrowSchema, SplitOptions
from .options import keywords, location
from .variants import for_spark


def _spark_schema(scan: inlay.Scan) -> StructType:
    return from_arrow_schema(for_spark(pa.schema(scan)), prefer_timestamp_ntz=True)


class Source:
    """The files that the options name. Only the driver scans it, so executors need not have the schema file."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self.keywords = keywords(options, _inlay.Call.read, own=("path", "paths", "split_bytes"))
        # Spark passes several paths as a JSON list.
        paths = json.loads(options.get("paths", "[]")) + ([options["path"]] if "path" in options else [])
        if not paths:
            raise ValueError("the inlay data source needs a path: a file, a folder or a glob")
        self.paths = [location(path) for path in paths]
        self.split_bytes = int(options.get("split_bytes", 128 << 20))

    def infer_schema(self) -> StructType:
        return _spark_schema(self.scan(StructType()))

    def scan(self, columns: StructType) -> inlay.Scan:
        """These columns, or else all, with the types that the files or the schema file give them."""
        return self._scan(columns, self._declared_schema())

    def scan_as(self, columns: StructType) -> inlay.Scan:
        """These columns with their own types. Text is parsed as those, since a cast could not restore `1.10`."""
        schema = to_arrow_schema(columns)
        if (declared := self._declared_schema()) is not None:
            # The schema file still says which columns there are, and in what order.
            types = {field.name: field.type for field in schema}
            schema = pa.schema(field.with_type(types.get(field.name, field.type)) for field in pa.schema(declared))
        return self._scan(columns, schema)

    def split(self, scan: inlay.Scan) -> list[inlay.Split]:
        shared = {name: value for name, value in self.keywords.items() if name in SplitOptions.__annotations__}
        # A task is given one core.
        return [inlay.Split(plan, **shared | {"threads": 1}) for plan in scan.splits(self.split_bytes)]

    def _scan(self, columns: StructType, schema: ArrowSchema | None) -> inlay.Scan:
        chosen = {"columns": columns.fieldNames(), "schema": schema, "schema_file": None, "strings": "offsets"}
        return inlay.scan(self.paths, **self.keywords | chosen)

    def _declared_schema(self) -> inlay.MessageType | None:
        if file := self.keywords.get("schema_file"):
            return _inlay.read_schema_file(file)
        return inlay.parse_schema(self.keywords["schema"]) if "schema" in self.keywords else None


@dataclass
class Reader(DataSourceReader):
    """Has no `pushFilters`. Spark 4.1 keeps the last filtered plan on the DataFrame, and runs it for later queries
    that have no filter, which then lose rows."""

    source: Source
    columns: StructType
    is_schema_inferred: bool

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(split) for split in self.source.split(self._scan())]

    def read(self, partition: InputPartition | None) -> Iterator[pa.RecordBatch]:
        if partition is None:  # Spark's stand-in for a scan without splits.
            return
        wanted = to_arrow_schema(self.columns)
        for batch in pa.RecordBatchReader.from_stream(partition.value):
            yield batch.cast(wanted)  # To Spark's layouts and time units. Raises where a value would change.

    def _scan(self) -> inlay.Scan:
        if self.is_schema_inferred:
            scan = self.source.scan(self.columns)
            # Files may have come or gone since Spark asked for the schema.
            if _spark_schema(scan).simpleString() == self.columns.simpleString():
                return scan
        return self.source.scan_as(self.columns)

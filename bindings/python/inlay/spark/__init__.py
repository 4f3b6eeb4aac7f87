"""A Spark data source named `inlay`. Register it with `spark.dataSource.register(InlayDataSource)`."""

from pathlib import Path

import pyarrow as pa
from pyspark.sql.datasource import DataSource
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

import inlay

from .reader import Reader
from .writer import Writer


class InlayDataSource(DataSource):
    """Reads whatever `inlay.scan` reads, a split to a task, and writes a folder of Parquet files."""

    @classmethod
    def name(cls) -> str:
        return "inlay"

    def schema(self) -> StructType:
        return from_arrow_schema(pa.schema(self.reader(StructType()).scan()), prefer_timestamp_ntz=True)

    def reader(self, schema: StructType) -> Reader:
        return Reader(
            path=self._path(),
            columns=schema,
            schema_text=self._schema_text(),
            format=self.options.get("format", ""),
            partitioning=self.options.get("partitioning", ""),
            encoding=self.options.get("encoding", ""),
            date_format=self.options.get("date_format", ""),
            split_bytes=int(self.options.get("split_bytes", 128 << 20)),
        )

    def writer(self, schema: StructType, overwrite: bool) -> Writer:
        if "://" in self._path():
            raise ValueError("inlay writes from Spark only to a folder that the driver and all executors have mounted")
        options = inlay.WriteOptions(
            partition_by=[key.strip() for key in self.options.get("partition_by", "").split(",") if key.strip()],
            compression=self.options.get("compression"),
            encodings=self.options.get("encodings", "portable"),
        )
        return Writer(Path(self._path()).resolve(), options, overwrite)

    def _path(self) -> str:
        if "path" not in self.options:
            raise ValueError("the inlay data source needs one path: a file, a folder or a glob")
        return self.options["path"]

    def _schema_text(self) -> str | None:
        """Read on the driver, so that executors need not have the file."""
        if (file := self.options.get("schema_file")) is None:
            return None
        return str(inlay.parse_schema(Path(file).read_bytes(), file))

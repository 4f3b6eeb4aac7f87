// What samples/first.cpp does, with Arrow C++, for footprint.py to compile.

#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/stream_writer.h>

#include <cstdio>

int main() {
  using parquet::Repetition;
  using parquet::schema::GroupNode;
  using parquet::schema::PrimitiveNode;
  const auto schema = GroupNode::Make(
      "m", Repetition::REQUIRED,
      {PrimitiveNode::Make("id", Repetition::REQUIRED, parquet::Type::INT64, parquet::ConvertedType::INT_64),
       PrimitiveNode::Make("name", Repetition::REQUIRED, parquet::Type::BYTE_ARRAY, parquet::ConvertedType::UTF8)});
  {
    parquet::StreamWriter writer(parquet::ParquetFileWriter::Open(*arrow::io::FileOutputStream::Open("users.parquet"),
                                                                  std::static_pointer_cast<GroupNode>(schema)));
    writer << std::int64_t{1} << "Name1" << parquet::EndRow;
    writer << std::int64_t{2} << "Name2" << parquet::EndRow;
  }
  const auto reader =
      *parquet::arrow::OpenFile(*arrow::io::ReadableFile::Open("users.parquet"), arrow::default_memory_pool());
  std::fputs((*reader->ReadTable())->ToString().c_str(), stdout);
}

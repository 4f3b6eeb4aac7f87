// Prints the rates of Arrow C++'s StreamWriter and StreamReader for one struct, and the file's size, for
// benchmark_structs.

#include <arrow/array/builder_base.h>  // Or clang-tidy confuses its ArrayBuilder with ours.
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/stream_reader.h>
#include <parquet/stream_writer.h>

#include <iostream>

#include "rows.h"
#include "structs.h"

namespace {

using inlay::detail::is_instance;
using inlay::detail::listing_of;
using parquet::ConvertedType;
using parquet::Type;

/// A member as the streams take it. They know no decimals, dates or enums, so those go as integers or names.
template <class T>
decltype(auto) streamed(const T& value) {
  if constexpr (std::same_as<T, structs::Status>) {
    return listing_of<T>.names[static_cast<int>(value)];
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<std::underlying_type_t<T>>(value);
  } else if constexpr (std::is_array_v<T>) {
    return std::string_view(value);
  } else if constexpr (std::same_as<T, std::chrono::sys_days>) {
    return static_cast<std::int32_t>(value.time_since_epoch().count());
  } else if constexpr (is_instance<T, std::chrono::time_point>) {
    return std::int64_t{value.time_since_epoch().count()};
  } else if constexpr (inlay::detail::is_decimal<T>) {
    return std::int64_t{value.unscaled};
  } else if constexpr (requires { value->unscaled; }) {
    return value ? std::optional(value->unscaled) : std::nullopt;
  } else {
    return value;
  }
}

template <class T>
using Streamed = std::remove_cvref_t<decltype(streamed(std::declval<const T&>()))>;
template <class T>
using Owned = std::conditional_t<std::same_as<T, std::string_view>, std::string, T>;

template <class T>
parquet::schema::NodePtr column_of(const std::string& name, parquet::Repetition::type repetition) {
  const auto make = [&](Type::type type, int converted) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, type, static_cast<ConvertedType::type>(converted));
  };
  if constexpr (is_instance<T, std::optional>) {
    return column_of<typename T::value_type>(name, parquet::Repetition::OPTIONAL);
  } else if constexpr (std::same_as<T, bool>) {
    return make(Type::BOOLEAN, ConvertedType::NONE);
  } else if constexpr (std::floating_point<T>) {
    return make(sizeof(T) == 4 ? Type::FLOAT : Type::DOUBLE, ConvertedType::NONE);
  } else if constexpr (std::integral<T>) {
    const int narrowest = std::is_signed_v<T> ? ConvertedType::INT_8 : ConvertedType::UINT_8;
    return make(sizeof(T) == 8 ? Type::INT64 : Type::INT32, narrowest + std::countr_zero(sizeof(T)));
  } else {
    return make(Type::BYTE_ARRAY, ConvertedType::UTF8);
  }
}

template <class T>
std::shared_ptr<arrow::Buffer> write_records(const std::vector<T>& records) {
  constexpr auto required = parquet::Repetition::REQUIRED;
  parquet::schema::NodeVector fields;
  structs::with_members(records[0], [&]<class... Member>(const Member&...) {
    (fields.push_back(column_of<Streamed<Member>>(std::string(listing_of<T>.names[fields.size()]), required)), ...);
  });
  const auto root = parquet::schema::GroupNode::Make("m", required, fields);
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  {
    parquet::StreamWriter writer(parquet::ParquetFileWriter::Open(
        sink, std::static_pointer_cast<parquet::schema::GroupNode>(root),
        parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build()));
    for (const T& record : records) {
      structs::with_members(record, [&](const auto&... member) { (writer << ... << streamed(member)); });
      writer.EndRow();
    }
  }
  return sink->Finish().ValueOrDie();
}

template <class... Member>
void read_rows(const std::shared_ptr<arrow::Buffer>& file) {
  parquet::StreamReader reader(parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(file)));
  for (std::tuple<Owned<Streamed<Member>>...> row; !reader.eof(); reader.EndRow()) {
    std::apply([&](auto&... value) { (reader >> ... >> value); }, row);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  structs::for_each_struct(argc > 1 ? argv[1] : "", [](const std::string& /*name*/, const auto& records) {
    std::shared_ptr<arrow::Buffer> file;
    const auto read = [&]<class... Member>(const Member&...) { read_rows<Member...>(file); };
    const double writing = best_rate(records.size(), [&] { file = write_records(records); }, 3);
    const double reading = best_rate(records.size(), [&] { structs::with_members(records[0], read); }, 2);
    std::cout << writing << ' ' << reading << ' ' << file->size() << '\n';
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

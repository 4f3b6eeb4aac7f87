#pragma once

#include <inlay/buffer.h>
#include <inlay/data_type.h>
#include <inlay/limits.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/json.h"

// Avro's schemas, and how they correspond to Arrow's.

namespace inlay::avro {

/// How values are encoded. A map is encoded as an array of records that have a key and a value.
enum class Kind : std::uint8_t {
  null,
  boolean,
  int32,
  int64,
  float32,
  float64,
  bytes,
  string,
  fixed,
  enumeration,
  array,
  record,
  optional,  ///< A union with one branch besides null.
  choice,    ///< Any other union.
  constant,  ///< No bytes: a field that a file lacks. Its one member is the type of its value.
};

struct Type;
using TypePtr = std::shared_ptr<const Type>;

/// A record's field, an array's items, or a union's branch other than null.
struct Member {
  Field field;
  TypePtr type;
  metadata::Json aliases{};  ///< Of a field, and so is the next.
  metadata::Json default_value{};
};

/// A parsed schema. All uses of a named type share one of these, so a short text can stand for a huge tree.
struct Type {
  /// Measures of that tree, which the parser holds to the Limits.
  struct Extent {
    std::size_t nodes = 1;
    std::size_t leaves = 1;
    std::size_t label_bytes = 0;  ///< The paths and the metadata of all its fields.
    int depth = 0;
  };

  Kind kind = Kind::null;
  std::string name{};  ///< Its full name, or else such as "long" or "map".
  Field field{};       ///< What it is read as, which also tells its logical type. This has no name.
  std::vector<Member> members{};
  std::size_t size = 0;                      ///< The bytes of a boolean, a float, a double or a fixed.
  std::vector<std::string> symbols{};        ///< Of an enum.
  std::optional<std::size_t> null_branch{};  ///< Of a union.
  Buffer encoded{};                          ///< The value of a constant.

  Extent extent{};
  bool is_zero_width = false;  ///< Whether its values are encoded as no bytes at all.
  /// About the memory that one value takes once it is read, without its text and the items of its arrays.
  std::size_t slot_bytes = 0;
};

/// The record that a file of this schema has for each row. Any other type becomes its one field, `value`.
/// Throws ErrorKind::invalid_input for what is no schema, and ErrorKind::unsupported for a recursive one.
TypePtr parse_schema(std::string_view json, const Limits& limits);

/// The JSON of a record that holds these fields. Throws ErrorKind::unsupported, naming the column, if none can.
std::string print_schema(std::span<const Field> fields);
/// Whether that makes the field a union of null and then its type.
bool is_written_as_union(const Field& field) noexcept;
/// Whether that makes the field a string of the logical type `uuid`.
bool is_written_as_uuid(const Field& field);

/// A logical type that counts days or parts of a second.
struct TemporalType {
  std::string_view name;
  Kind kind;
  DataType type;
};
std::span<const TemporalType> temporal_types();
/// The one that stores a date, time, timestamp or duration.
const TemporalType& temporal_type_for(const DataType& type);

/// A field's own name, where Avro does not allow it. Apache Iceberg's readers know this attribute too.
constexpr std::string_view original_name_attribute = "iceberg-field-name";
/// On a record's field, an array or a map: the Arrow metadata of what it holds, such as that text is JSON.
constexpr std::string_view metadata_attribute = "inlay-metadata";

}  // namespace inlay::avro

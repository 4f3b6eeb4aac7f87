#pragma once

#include <mysql.h>

#include <cstdint>
#include <span>
#include <string>

#include "connectors/database/session.h"

namespace inlay::mysql {

database::SourceColumn describe_field(const MYSQL_FIELD& field, bool is_of_table);

/// The memory that the client library fetches one column's value into. It must not move once it is bound.
class ResultColumn {
 public:
  explicit ResultColumn(const MYSQL_FIELD& field);
  ResultColumn(const ResultColumn&) = delete;
  ResultColumn& operator=(const ResultColumn&) = delete;

  MYSQL_BIND binding() noexcept;
  /// Makes room for the current value if it was cut short, and returns whether it was.
  bool grow_to_fit();
  /// As Session::decode_row.
  static void decode_row(std::span<const ResultColumn> values, std::span<database::ValueSink> sinks,
                         std::size_t& column);

 private:
  inline void decode(database::ValueSink& sink) const;
  void decode_time(database::ValueSink& sink) const;
  std::string_view bytes() const noexcept { return {bytes_.data(), length_}; }

  enum_field_types type_;
  enum_field_types bound_type_;
  bool is_unsigned_;
  union {
    std::int64_t integer;
    float single;
    double real;
    MYSQL_TIME time;
  } fixed_{};
  std::string bytes_;
  unsigned long length_ = 0;
  my_bool is_null_ = 0;
};

}  // namespace inlay::mysql

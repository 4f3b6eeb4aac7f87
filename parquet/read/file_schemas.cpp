#include "parquet/read/file_schemas.h"

#include <fmt/format.h>
#include <unistd.h>

#include <string>

namespace inlay::parquet {
namespace {

/// Each thread keeps the last schemas alive, so wide ones are not shared.
constexpr std::size_t most_shared_schema_bytes = std::size_t{64} << 10;

/// All that a footer's schemas depend on. Empty if they are not to be shared.
std::string schema_identity(const Footer& footer, const Limits& limits) {
  constexpr std::size_t length_bytes = sizeof(std::size_t);
  std::size_t size = footer.schema_bytes().size() + footer.created_by().size() + 2 * length_bytes;
  for (const auto& [key, value] : footer.key_values()) size += key.size() + value.size() + 2 * length_bytes;
  if (size > most_shared_schema_bytes || footer.decryptor() != nullptr) return {};

  // The child of a fork must not share, since a thread that it lacks may hold the mutex.
  std::string identity =
      fmt::format("{} {} {} {};", ::getpid(), limits.max_nesting, limits.max_columns, limits.max_footer_bytes);
  identity.reserve(identity.size() + size);
  const auto append = [&](std::string_view part) {
    const std::size_t length = part.size();
    identity.append(reinterpret_cast<const char*>(&length), length_bytes).append(part);
  };
  append(text_of(footer.schema_bytes()));
  append(footer.created_by());
  for (const auto& [key, value] : footer.key_values()) {
    append(key);
    append(value);
  }
  return identity;
}

}  // namespace

std::shared_ptr<FileSchemas> FileSchemas::for_footer(const Footer& footer, const Limits& limits) {
  thread_local bool is_thread_ending = false;  // A file may be opened by a destructor that runs after `last`'s.
  struct Last {
    std::string identity;
    std::shared_ptr<FileSchemas> schemas;
    ~Last() { is_thread_ending = true; }
  };
  std::string identity = schema_identity(footer, limits);
  if (identity.empty() || is_thread_ending) return std::make_shared<FileSchemas>();
  thread_local Last last;
  if (last.identity != identity) {
    last.schemas = std::make_shared<FileSchemas>();
    last.identity = std::move(identity);
  }
  return last.schemas;
}

}  // namespace inlay::parquet

#include <inlay/data_type.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "base/fail.h"
#include "base/words.h"

namespace inlay {

std::optional<std::string_view> find_metadata(const Metadata& metadata, std::string_view key) noexcept {
  for (const auto& [name, value] : metadata) {
    if (name == key) return value;
  }
  return std::nullopt;
}

std::string_view Field::extension_name() const& noexcept {
  return find_metadata(metadata, "ARROW:extension:name").value_or("");
}

std::string Field::to_string() const {
  return fmt::format("{}: {}{}", name, type.to_string(), nullable ? "" : " not null");
}

bool Field::operator==(const Field& other) const {
  return name == other.name && nullable == other.nullable && type == other.type;
}

struct Schema::State {
  State(std::vector<Field> own_fields, Metadata own_metadata)
      : fields(std::move(own_fields)), metadata(std::move(own_metadata)) {}

  std::vector<Field> fields;
  Metadata metadata;
  // Most schemas are never searched by name, so the index waits for the first search.
  mutable std::once_flag indexed;
  mutable std::unordered_map<std::string_view, std::size_t> positions;
};

Schema::Schema() : Schema(std::vector<Field>()) {}
Schema::Schema(std::initializer_list<Field> fields) : Schema(std::vector<Field>(fields)) {}
Schema::Schema(std::vector<Field> fields, Metadata metadata)
    : state_(std::make_shared<State>(std::move(fields), std::move(metadata))) {}

std::span<const Field> Schema::fields() const& noexcept { return state_->fields; }
const Metadata& Schema::metadata() const& noexcept { return state_->metadata; }

std::optional<std::size_t> Schema::find(std::string_view name) const {
  constexpr std::size_t most_compared = 8;
  if (size() <= most_compared) {
    const auto found = std::ranges::find(fields(), name, &Field::name);
    return found == fields().end() ? std::nullopt : std::optional<std::size_t>(found - fields().begin());
  }
  std::call_once(state_->indexed, [this] {
    state_->positions.reserve(size());
    for (std::size_t i = 0; i < size(); ++i) state_->positions.emplace(fields()[i].name, i);
  });
  const auto found = state_->positions.find(name);
  return found == state_->positions.end() ? std::nullopt : std::optional(found->second);
}

std::size_t Schema::index_of(std::string_view name) const {
  if (const auto index = find(name)) return *index;
  std::vector<std::string_view> names;
  for (const Field& field : fields()) names.push_back(field.name);
  fail(ErrorKind::invalid_input, "there is no column {}{}", quote(name), did_you_mean(name, names));
}

std::string Schema::to_string() const {
  std::string text;
  for (const Field& field : fields()) text.append(field.to_string()).append("\n");
  return text;
}

bool Schema::operator==(const Schema& other) const {
  return state_ == other.state_ || std::ranges::equal(fields(), other.fields());
}

}  // namespace inlay

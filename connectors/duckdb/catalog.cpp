#include "connectors/duckdb/catalog.h"

#include "base/fail.h"
#include "base/words.h"

namespace inlay::sql {

Catalog::Catalog(std::vector<NamedSource> its_sources, int its_threads, AllocatorPtr its_allocator)
    : sources(std::move(its_sources)), threads(its_threads), allocator(std::move(its_allocator)), uses(sources.size()) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::string& name = sources[i].name;
    if (!name.empty() && find(name) != i) fail(ErrorKind::invalid_input, "two sources have the name {}", quote(name));
  }
}

std::optional<std::size_t> Catalog::find(std::string_view name) const {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (equal_ignoring_case(sources[i].name, name)) return i;
  }
  return std::nullopt;
}

void Catalog::note_failure(std::exception_ptr failure) noexcept {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
}

bool Catalog::has_noted_failure() {
  const std::lock_guard lock(mutex_);
  return failure_ != nullptr;
}

void Catalog::throw_noted_failure() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace inlay::sql

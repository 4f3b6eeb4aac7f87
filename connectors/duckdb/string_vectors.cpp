#include "connectors/duckdb/string_vectors.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "columnar/dictionaries.h"

namespace inlay::sql {
namespace {

__extension__ using UInt128 = unsigned __int128;

/// DuckDB's string is Arrow's view, except that a long one has a pointer in place of its buffer and offset.
void write_views(const Array& rows, duckdb_string_t* strings) {
  static_assert(sizeof(duckdb_string_t) == sizeof(BinaryView));
  const std::span<const BinaryView> views = rows.unchecked_values<BinaryView>();
  const std::span<const Buffer> buffers = std::span(rows.parts().buffers).subspan(1);
  std::memcpy(strings, views.data(), views.size_bytes());
  const bool has_nulls = rows.null_count() != 0;
  for (std::size_t row = 0; row < views.size() && (has_nulls || !buffers.empty()); ++row) {
    const BinaryView& view = views[row];
    if (has_nulls && rows.is_null(row)) {
      strings[row] = {};
    } else if (view.size > BinaryView::max_inline) {
      const std::uint8_t* const text = buffers[view.buffer].data() + view.offset;
      strings[row].value.pointer.ptr = const_cast<char*>(reinterpret_cast<const char*>(text));
    }
  }
}

void write_offset_strings(const Array& rows, duckdb_string_t* strings) {
  constexpr std::size_t max_inline = BinaryView::max_inline;
  const std::span<const std::int32_t> offsets = rows.unchecked_offsets();
  const Buffer& bytes = rows.parts().buffers[1];
  for (std::size_t row = 0; row < rows.length(); ++row) {
    const auto size = static_cast<std::uint32_t>(offsets[row + 1] - offsets[row]);
    const std::uint8_t* const text = bytes.data() + offsets[row];
    // The size, and then the first bytes with zeros after the text's end. A copy of fixed length needs no branch.
    UInt128 head = 0;
    if (offsets[row] + sizeof(head) <= bytes.size()) {
      std::memcpy(&head, text, sizeof(head));
    } else if (size != 0) {
      std::memcpy(&head, text, std::min<std::size_t>(size, max_inline));
    }
    head &= (UInt128{1} << (8 * std::min<std::size_t>(size, max_inline))) - 1;
    head = (head << 32) | size;
    std::memcpy(&strings[row], &head, sizeof(head));
    if (size > max_inline) strings[row].value.pointer.ptr = const_cast<char*>(reinterpret_cast<const char*>(text));
  }
}

/// The C API cannot make a dictionary that DuckDB would know again. These two functions of its C++ API can, and they
/// take only the C API's own handles and a shared pointer. Their linker names spell out their parameters.
struct DictionaryFunctions {
  std::shared_ptr<void> (*create)(duckdb_logical_type type, const idx_t& size);
  /// Afterwards, the vector's data is the dictionary's.
  void (*refer)(duckdb_vector vector, std::shared_ptr<void> dictionary, duckdb_selection_vector indices);

  /// Nothing for a release of DuckDB that the tests have not run on, since these functions promise nothing, or for a
  /// build whose shared pointers are those of another C++ library.
  static std::optional<DictionaryFunctions> find() {
#ifdef __GLIBCXX__
    // The process may hold another DuckDB, so only the library that gave the version string is searched.
    Dl_info engine{};
    const std::string_view version = duckdb_library_version();
    if (version != "v1.5.1" || ::dladdr(version.data(), &engine) == 0) return std::nullopt;
    void* const library = ::dlopen(engine.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return std::nullopt;
    const auto symbol = [library](const char* name) { return ::dlsym(library, name); };
    void* const create = symbol("_ZN6duckdb16DictionaryVector24CreateReusableDictionaryERKNS_11LogicalTypeERKm");
    void* const refer =
        symbol("_ZN6duckdb6Vector10DictionaryENS_10shared_ptrINS_17VectorChildBufferELb1EEERKNS_15SelectionVectorE");
    const bool uses_libstdcxx = symbol("_ZNK6duckdb14SimpleFunction8ToStringB5cxx11Ev") != nullptr;
    if (uses_libstdcxx && create != nullptr && refer != nullptr) {
      return DictionaryFunctions{reinterpret_cast<decltype(DictionaryFunctions::create)>(create),
                                 reinterpret_cast<decltype(DictionaryFunctions::refer)>(refer)};
    }
#endif
    return std::nullopt;
  }
};

}  // namespace

void write_strings(const Array& rows, duckdb_string_t* out) {
  rows.type().layout() == Layout::views ? write_views(rows, out) : write_offset_strings(rows, out);
}

bool DictionaryLender::takes(const Array& rows) {
  const DataType& type = rows.type();
  return type.id() == TypeId::dictionary && DataType(type.index_type()).byte_width() == sizeof(sel_t) &&
         is_plain_strings(type.value_type()) && rows.dictionary().length() != 0 && rows.dictionary().null_count() == 0;
}

void DictionaryLender::lend(const Array& rows, duckdb_vector out) {
  static const std::optional<DictionaryFunctions> functions = DictionaryFunctions::find();
  if (!is_same_memory(entries_, rows.dictionary())) {
    strings_.resize(rows.dictionary().length());
    entries_ = rows.dictionary();
    write_strings(entries_, strings_.data());
    engine_copy_ = nullptr;
  }
  const std::span<const sel_t> indices = rows.unchecked_values<sel_t>();
  // DuckDB keeps a dictionary's nulls among its entries, which those functions do not reach.
  if (!functions || rows.null_count() != 0) {
    const auto last = static_cast<sel_t>(strings_.size() - 1);  // A null may have any index.
    std::ranges::transform(indices, static_cast<duckdb_string_t*>(duckdb_vector_get_data(out)),
                           [&](sel_t index) { return strings_[std::min(index, last)]; });
    return;
  }
  const bool is_new = !engine_copy_;
  if (is_new) engine_copy_ = functions->create(LogicalType(duckdb_vector_get_column_type(out)).get(), strings_.size());
  const std::unique_ptr<std::remove_pointer_t<duckdb_selection_vector>, decltype(&duckdb_destroy_selection_vector)>
      selection(duckdb_create_selection_vector(indices.size()), duckdb_destroy_selection_vector);
  std::ranges::copy(indices, duckdb_selection_vector_get_data_ptr(selection.get()));
  functions->refer(out, engine_copy_, selection.get());
  if (is_new) std::ranges::copy(strings_, static_cast<duckdb_string_t*>(duckdb_vector_get_data(out)));
}

}  // namespace inlay::sql

#pragma once

#include <inlay/encryption.h>

#include "parquet/write/source_file.h"

// What an append, a merge or a compaction must not give away. Each check throws ErrorKind::invalid_input.

namespace inlay::parquet {

/// Whether the options encrypt only some columns, without leave to decrypt the others.
inline bool may_expose_columns(const Encryption& options) noexcept {
  return !options.column_keys.empty() && !options.decrypt;
}

/// Whether the options encrypt without an AAD prefix. With one, only files that have the same are opened.
inline bool may_drop_aad_prefix(const Encryption& options) noexcept {
  return !options.footer_key.empty() && options.aad_prefix.empty();
}

/// Refuses options that leave in the clear a column which `file` encrypts, or encrypt without its AAD prefix.
void check_stays_encrypted(const SourceFile& file, const Encryption& options);

/// The schema of a shredded Variant names the keys of its values. This refuses a copy with `file`'s schema that would
/// newly show them to readers who cannot read those values.
void check_hides_variant_keys(const SourceFile& file, const Encryption& options);

}  // namespace inlay::parquet

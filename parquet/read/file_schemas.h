#pragma once

#include <inlay/message_type.h>
#include <inlay/record_batch.h>

#include <memory>
#include <mutex>
#include <optional>

#include "parquet/format/footer.h"

namespace inlay::parquet {

/// The forms of a footer's schema, each made when it is first needed. Making them is most of opening a small file.
struct FileSchemas {
  /// Those of the last footer that this thread has asked about, if that has the same schema, key-value pairs, writer
  /// and limits, as the files of a dataset mostly do. Otherwise new ones.
  static std::shared_ptr<FileSchemas> for_footer(const Footer& footer, const Limits& limits);

  std::recursive_mutex mutex{};
  std::optional<MessageType> message_type{};
  std::optional<Schema> hints{};
  std::optional<Schema> arrow_schema{};
};

}  // namespace inlay::parquet

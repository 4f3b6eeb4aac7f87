// A merged file joins whatever dataset lies around it, so it is written with the same care as any other.

#include "parquet/write/merge.h"

#include "base/fail.h"
#include "dataset/folder_recovery.h"
#include "dataset/period_check.h"
#include "dataset/table_formats.h"
#include "io/locations.h"
#include "io/paths.h"

namespace inlay {

PublishedFile merge(std::span<const std::string> inputs, const std::string& output, const MergeOptions& options) {
  if (inputs.empty()) fail(ErrorKind::invalid_input, "there are no files to merge");
  const FileSystemPtr file_system = file_system_for(output, options.file_system);
  const bool is_file = is_staged(*file_system, output);
  if (is_file) dataset::check_periods(inputs, output_folder(*file_system, output), options);
  const bool checks_folder = is_file && !file_system->has_latency();
  if (checks_folder) dataset::refuse_table_folder(*file_system, parent_path(output));
  dataset::recover_before_writing(*file_system, output);
  const CreateOptions create{.expected_version = options.replace ? std::nullopt : std::optional<std::string>(""),
                             .sync = options.sync};
  // Output that is not recoverable goes away when it is dropped. An input at its path stays whole until the end.
  PublishedFile merged = parquet::merge_into(inputs, file_system->create(output, create), options);
  if (checks_folder) dataset::remove_summaries_around(*file_system, parent_path(output));
  return merged;
}

}  // namespace inlay

#include "inspect_folder.h"

#include <fmt/format.h>
#include <inlay/inspect.h>

#include "input.h"
#include "terminal.h"
#include "text_table.h"

namespace inlay::tools {
namespace {

/// The first and the last ones, which of partitions by time are the oldest and the newest.
void print_partitions(std::span<const PartitionSummary> partitions) {
  constexpr std::size_t shown_at_each_end = 20;
  TextTable table{"partition", ">files", ">rows", ">stored", ">per file"};
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    const auto& [path, files, rows, bytes] = partitions[i];
    if (i < shown_at_each_end || i + shown_at_each_end >= partitions.size()) {
      table.add(
          {path.empty() ? "." : path, grouped(files), grouped(rows), rounded_size(bytes), rounded_size(bytes / files)});
    } else if (i == shown_at_each_end) {
      table.add({fmt::format("({} more; --json lists all)", grouped(partitions.size() - 2 * i)), "", "", "", ""});
    }
  }
  table.print();
}

}  // namespace

int inspect_folder(const Arguments& arguments) {
  if (arguments.flag("pages") || arguments.values.contains("row_group")) {
    throw UsageError("--pages and --row-group are for one file, and this is a folder");
  }
  const std::string& path = arguments.operands.front();
  const FolderSummary folder = summarize_folder(path, {.decryption = arguments.settings().open.decryption});
  report_notes(folder.notes);
  if (arguments.flag("json")) {
    print(folder_as_json(folder) + '\n');
    return 0;
  }
  print(fmt::format("{}: {}, {}, {} in {}, {}\n\n", printable(path), counted(folder.total.rows, "row"),
                    counted(folder.schema.size(), "column"), counted(folder.total.files, "file"),
                    counted(folder.partitions.size(), "partition"), rounded_size(folder.total.bytes)));
  print_partitions(folder.partitions);

  print("\n");
  print_arrow_fields(folder.schema);
  return 0;
}

}  // namespace inlay::tools

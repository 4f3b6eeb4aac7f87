#include <fmt/format.h>
#include <inlay/compact.h>

#include "command.h"
#include "input.h"
#include "interruption.h"
#include "output.h"
#include "progress.h"
#include "terminal.h"

namespace inlay::tools {
namespace {

std::string compaction_summary(const CompactSummary& done, double seconds) {
  if (done.partitions == 0) return "nothing to compact";
  std::uint64_t old_bytes = 0;
  for (const FileInfo& file : done.written.removed) old_bytes += file.size;
  return fmt::format("{} of {} became {} of {}, with {} in {}, {:.2f} s", counted(done.written.removed.size(), "file"),
                     rounded_size(old_bytes), counted(done.written.files, "file"), rounded_size(done.written.bytes),
                     counted(done.written.rows, "row"), counted(done.partitions, "partition"), seconds);
}

int compact_folder(const Arguments& arguments) {
  const std::string& folder = arguments.operands.front();
  const Progress clock(false);
  clean_up_when_interrupted(true);
  const Settings settings = arguments.settings();
  const CompactSummary done = compact(folder, settings.write, settings.scan.int96_unit);
  report_notes(done.notes);
  if (!arguments.flag("quiet")) report(printable(folder) + ": " + compaction_summary(done, clock.seconds()));
  return 0;
}

Option described(std::string_view name, std::string_view help) {
  Option option = table_option(name);
  option.help = help;
  return option;
}

}  // namespace

Command compact_command() {
  return {
      .name = "compact",
      .summary = "Rewrite a folder's small Parquet files as large ones",
      .details =
          "Works in place, within each partition, while other programs write and read the folder. It replaces exactly "
          "the files that it has read, all at once, so a kill neither loses nor doubles a row.",
      .operand = {"FOLDER"},
      .groups = {{"Options",
                  {table_option("sort_by"),
                   described("max_file_bytes", "The size of new files, 256MiB unless given; those of half of it stay"),
                   described("compression", "The codec; else that of each partition's largest small file"),
                   table_option("compression_level"), table_option("int96_unit"), quiet_option()}},
                 table_group(Topic::parquet_output),
                 table_group(Topic::keys),
                 table_group(Topic::encryption),
                 table_group(Topic::resources)},
      .examples = {{"A service's logs, sorted for lookups", "inlay compact logs --sort-by 'user, time'"}},
      .run = compact_folder,
  };
}

}  // namespace inlay::tools

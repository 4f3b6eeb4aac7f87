#include <fmt/format.h>
#include <inlay/parquet_files.h>

#include "command.h"
#include "input.h"
#include "interruption.h"
#include "output.h"
#include "progress.h"
#include "terminal.h"

namespace inlay::tools {
namespace {

/// A key that only a folder's name holds would be lost from the rows.
void refuse_partitioned(const std::string& operand, const Dataset& dataset) {
  for (const std::string& path : paths_of(dataset)) {
    if (!path.starts_with(operand) || path.substr(0, path.rfind('/')).find('=', operand.size()) == std::string::npos) {
      continue;
    }
    throw Error(ErrorKind::invalid_input, "merging would drop the keys in the folders' names; convert keeps them",
                {.file = operand});
  }
}

void check_input(const std::string& operand, const std::string& output) {
  const Dataset dataset = Dataset::open(operand);
  refuse_partitioned(operand, dataset);
  dataset.check_destination(output);
  for (const FileInfo& file : dataset.skipped_files()) {
    report(fmt::format("note: skipped {}, which has zero bytes", printable(file.path)));
  }
}

int merge_files(const Arguments& arguments) {
  const Progress clock(false);
  const std::string output = arguments.text("output");
  if (output == standard_stream) throw UsageError("the output must be a file");
  const std::vector<std::string> inputs = parquet_paths(arguments, EmptyFiles::skipped);
  refuse_own_input(output, inputs);
  for (const std::string& operand : arguments.operands) {
    if (!is_stream(operand) && !is_web_url(operand)) check_input(operand, output);
  }
  if (!arguments.flag("force")) refuse_existing(output);

  clean_up_when_interrupted(true);
  const PublishedFile merged = merge(inputs, output,
                                     {.replace = arguments.flag("force"),
                                      .sync = !arguments.flag("no-sync"),
                                      .encryption = arguments.settings().write.parquet.encryption});
  report_notes(merged.notes);
  if (!arguments.flag("quiet")) {
    report(fmt::format("{}, from {}, {:.2f} s", describe(merged), counted(inputs.size(), "file"), clock.seconds()));
  }
  return 0;
}

}  // namespace

Command merge_command() {
  return {
      .name = "merge",
      .summary = "Join Parquet files without re-encoding them",
      .details =
          "Copies the row groups in the order given, with their page indexes and bloom filters. An INPUT may be a "
          "folder or a quoted glob. The schemas must be the same; convert joins files whose schemas differ, and makes "
          "small row groups into large ones.",
      .operand = {"INPUT", true},
      .groups = {{"Options",
                  {output_option("The file to write"), own_switch("force", "Replace the output if it exists", 'f'),
                   own_switch("no-sync", "Do not wait for the disk; a power cut may then damage the output"),
                   quiet_option()}},
                 table_group(Topic::keys),
                 table_group(Topic::encryption)},
      .required_option = "output",
      .examples = {{"Join a day's files", "inlay merge logs/*.parquet -o day.parquet"}},
      .run = merge_files,
  };
}

}  // namespace inlay::tools

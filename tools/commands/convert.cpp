#include <fmt/format.h>
#include <inlay/dataset.h>

#include <algorithm>

#include "command.h"
#include "input.h"
#include "interruption.h"
#include "output.h"
#include "progress.h"
#include "terminal.h"

namespace inlay::tools {
namespace {

std::string conversion_summary(const CopySummary& done, const std::string& output, double seconds) {
  std::string line = counted(done.written.rows, "row");
  if (done.text && done.text->skipped_rows != 0) line += fmt::format(" ({} skipped)", grouped(done.text->skipped_rows));
  if (done.written.files > 1) line += " in " + counted(done.written.files, "file");
  return fmt::format("{}: {}, {} in, {} out, {:.2f} s",
                     output == standard_stream ? "standard output" : printable(output), line,
                     rounded_size(done.bytes_read), rounded_size(done.written.bytes), seconds);
}

int convert(const Arguments& arguments) {
  const std::string output = arguments.text("output");
  Settings settings = arguments.settings();
  settings.write.max_width = output_width(output, settings.write.format);
  Progress progress(!arguments.flag("quiet") && settings.write.max_width == 0);
  const Job job = open_job(arguments, settings);
  check_destinations(arguments, settings.write, job.dataset());

  clean_up_when_interrupted(std::ranges::none_of(arguments.operands, is_stream));
  const CopySummary done = job.copy_to(output, [&](const CopySummary& so_far) {
    progress.update(so_far.written.rows, so_far.bytes_read, so_far.total_bytes);
  });
  progress.clear();
  report_notes(done.notes);
  if (arguments.flag("quiet")) return 0;
  report_removed(done.written.removed, output);
  report(conversion_summary(done, output, progress.seconds()));
  return 0;
}

}  // namespace

Command convert_command() {
  return {
      .name = "convert",
      .summary = "Convert between Parquet, CSV, JSON and Arrow",
      .details =
          "An INPUT is a file, a folder, a quoted glob, a URI, a database, or - for standard input. Several make one "
          "table. Text may be compressed with gzip or Zstandard, and is written so if the output ends in .gz or .zst.\n"
          "No value is rounded or guessed. One that does not fit its column stops the run, and no output is left.",
      .operand = {"INPUT", true},
      .groups = {table_group(Topic::output,
                             {output_option("A file, a folder, a URI, or - for standard output"), quiet_option()}),
                 table_group(Topic::input), table_group(Topic::database), table_group(Topic::text_input),
                 table_group(Topic::bad_rows), table_group(Topic::selection), table_group(Topic::parquet_output),
                 table_group(Topic::keys), table_group(Topic::encryption), table_group(Topic::resources)},
      .required_option = "output",
      .examples = {{"CSV to Parquet, with inferred types", "inlay convert users.csv -o users.parquet"},
                   {"With a schema, setting bad rows aside",
                    "inlay convert users.csv --schema users.schema --bad-rows bad.csv -o u.parquet"},
                   {"From a pipe, into a folder for each year",
                    "zcat sales.jsonl.gz | inlay convert - --partition-by year -o sales"},
                   {"Sorted, with a folder for each month",
                    "inlay convert trades.csv --partition-by 'month(time)' --sort-by time -o trades"},
                   {"A table of a database", "inlay convert postgresql://app@db/shop --table orders -o orders.parquet"},
                   {"Back to text", "inlay convert users.parquet -o users.jsonl.zst"}},
      .run = convert,
  };
}

}  // namespace inlay::tools

#include <inlay/dataset.h>
#include <inlay/inspect.h>
#include <inlay/parquet_schema.h>
#include <strings.h>

#include "command.h"
#include "input.h"
#include "terminal.h"
#include "text_table.h"

namespace inlay::tools {
namespace {

/// The schema in the operand, if that is one `.schema` or `.avsc` file.
std::optional<MessageType> schema_from_text(const Arguments& arguments) {
  const std::string& path = arguments.operands.front();
  const std::size_t dot = path.rfind('.');
  if (arguments.operands.size() != 1 || !arguments.text("input_format").empty()) return {};
  if (dot == std::string::npos) return {};
  if (::strcasecmp(&path[dot], ".schema") != 0 && ::strcasecmp(&path[dot], ".avsc") != 0) return {};
  return read_schema_file(path).message_type;
}

/// The schema in the footer, if the operand is one file that ends as Parquet files do. It keeps what Arrow's types
/// cannot say.
std::optional<MessageType> schema_from_footer(const Arguments& arguments, const Dataset& dataset,
                                              const Decryption& decryption) {
  constexpr std::string_view magic = "PAR1";
  constexpr std::string_view encrypted_magic = "PARE";
  const std::string& path = arguments.operands.front();
  const std::string format = arguments.text("input_format");
  if (arguments.operands.size() != 1 || is_stream(path) || reads_database(arguments) ||
      (!format.empty() && format != "parquet"))
    return {};
  const FileSystemPtr files = file_system_for(path);
  const std::optional<FileInfo> found = is_web_url(path) ? dataset.files().front() : files->stat(path);
  if (!found || found->is_folder || found->size < magic.size()) return {};
  const std::shared_ptr<RandomAccessFile> file = files->open_listed(*found);
  const Buffer end = file->read({found->size - magic.size(), magic.size()});
  const bool is_encrypted = end.text() == encrypted_magic && !decryption.keys.empty();
  if (end.text() != magic && !is_encrypted) return {};
  return ParquetReader(file, {.decryption = decryption}).message_type();
}

Schema merged_schema(const Arguments& arguments, const Job& job) {
  const Scanner scanner = job.scan();
  if (scanner.schema().size() == 0) {
    throw Error(ErrorKind::invalid_input, "the input has no columns", {.file = arguments.operands.front()});
  }
  report_notes(job.notes(scanner));
  return scanner.schema();
}

int print_schema(const Arguments& arguments) {
  std::optional<MessageType> stated = schema_from_text(arguments);
  std::optional<Job> job;
  const Settings settings = arguments.settings();
  if (!stated) job.emplace(open_job(arguments, settings));
  if (job && !arguments.flag("arrow")) stated = schema_from_footer(arguments, job->dataset(), settings.open.decryption);
  if (arguments.flag("arrow")) {
    print_arrow_fields(stated ? to_arrow_schema(*stated) : merged_schema(arguments, *job));
    return 0;
  }
  const MessageType schema = stated ? *stated : to_message_type(merged_schema(arguments, *job));
  print(arguments.flag("json") ? columns_as_json(schema) + '\n' : schema.to_string());
  return 0;
}

}  // namespace

Command schema_command() {
  return {
      .name = "schema",
      .summary = "Print the schema of a file or a folder",
      .details =
          "FILE is a .schema file, which is checked and printed in the standard form, or whatever convert reads. The "
          "types of CSV and JSON are inferred from all their rows. Edit the text, and hand it back with --schema.",
      .operand = {"FILE", true},
      .groups = {{"Output",
                  {own_switch("json", "Print the leaf columns and their levels as JSON"),
                   own_switch("arrow", "Print the Arrow types that the columns are read as")}},
                 table_group(Topic::input),
                 table_group(Topic::database),
                 table_group(Topic::text_input),
                 table_group(Topic::keys),
                 table_group(Topic::resources)},
      .exclusive_options = {"json", "arrow"},
      .examples = {{"Infer a schema to edit", "inlay schema users.csv > users.schema"},
                   {"A Parquet file's columns, for a script", "inlay schema users.parquet --json"}},
      .run = print_schema,
  };
}

}  // namespace inlay::tools

#include <fmt/format.h>
#include <inlay/parquet_files.h>

#include "command.h"
#include "output.h"
#include "terminal.h"

namespace inlay::tools {
namespace {

/// A path that does not exist may be that of a file or of a new folder.
FolderRecovery recover_path(const std::string& path, const RecoverOptions& options) {
  const std::optional<FileInfo> found = file_system_for(path)->stat(path);
  if (found && !found->is_folder) return {.files = recover(path, options)};
  FolderRecovery done = recover_folder(path, options);
  if (!found && !path.ends_with('/')) done.files = recover(path, options);
  return done;
}

int recover_files(const Arguments& arguments) {
  const RecoverOptions options{.decryption = arguments.settings().open.decryption};
  int status = 0;
  for (const std::string& operand : arguments.operands) {
    const FolderRecovery done = recover_path(operand, options);
    std::string lines;
    for (const PublishedFile& file : done.files) lines += describe(file) + '\n';
    if (done.finished_writes != 0) {
      lines += fmt::format("{}: finished {} that had committed\n", printable(operand),
                           counted(done.finished_writes, "write"));
    }
    if (done.undone_writes != 0) {
      lines += fmt::format("{}: undid {} that had not committed\n", printable(operand),
                           counted(done.undone_writes, "write"));
    }
    print(lines);
    if (!lines.empty()) continue;
    report(printable(operand) + ": nothing to recover: no writer that is known to have ended left rows behind");
    // Running it again after a success is no failure.
    if (!file_system_for(operand)->stat(operand)) status = 1;
  }
  return status;
}

}  // namespace

Command recover_command() {
  return {
      .name = "recover",
      .summary = "Publish the rows that a killed writer had flushed",
      .details =
          "FILE is the name that the writer was to publish, or a folder with such files at any depth. Every finished "
          "row group is kept. A writer that still runs is left alone. If FILE has been written since, the rows go "
          "beside it, to a name such as users.recovered-1.parquet.\n"
          "A killed write to a folder is finished if it had committed, and otherwise undone. In an object store, and "
          "for a Spark job, nothing shows whether a write still runs: it is undone too, and then fails.",
      .operand = {"FILE", true},
      .groups = {table_group(Topic::keys)},
      .examples = {{"After a crash", "inlay recover events.parquet"}},
      .run = recover_files,
  };
}

}  // namespace inlay::tools

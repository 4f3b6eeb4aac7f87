// What the interfaces do unless a format knows better.

#include <inlay/dataset_writer.h>

#include <cassert>

#include "base/fail.h"
#include "compute/column_path.h"
#include "io/local_file.h"
#include "source/counting_writer.h"

namespace inlay {

Schema Fragment::fields_named(std::span<const std::string> names) const {
  return compute::only_fields(schema(), names);
}

std::shared_ptr<const RandomAccessFile> FormatInput::open() {
  if (pipe) return std::make_shared<ScratchFile>(*pipe);
  std::shared_ptr<const RandomAccessFile> file = info.content ? info.content : file_system->open_listed(info);
  if (split_compression(info.path).compression == Compression::uncompressed) return file;
  return std::make_shared<ScratchFile>(*decompressing(stream_of(std::move(file))));
}

// NOLINTBEGIN(performance-unnecessary-value-param): the formats that override these keep their argument.
std::unique_ptr<Fragment> FileFormat::open(std::shared_ptr<const RandomAccessFile> /*file*/) const {
  fail(ErrorKind::unsupported, "the format {} is only written", quote(name()));
}

std::unique_ptr<RecordBatchWriter> FileFormat::create(std::shared_ptr<OutputStream> /*output*/,
                                                      const Schema& /*schema*/) const {
  fail(ErrorKind::unsupported, "the format {} is only read", quote(name()));
}
// NOLINTEND(performance-unnecessary-value-param)

std::unique_ptr<Fragment> FileFormat::inspect(InspectRequest request) const {
  assert(request.inputs.size() == 1);
  return open(request.inputs[0].open());
}

std::unique_ptr<FormatWriter> FileFormat::create_writer(std::unique_ptr<OutputStream> output, const Schema& schema,
                                                        const DatasetWriteOptions& options) const {
  const Compression outer =
      traits().is_text ? options.compression.value_or(Compression::uncompressed) : Compression::uncompressed;
  return source::counting_writer(std::move(output), outer, options.compression_level,
                                 [&](auto counted) { return create(std::move(counted), schema); });
}

std::unique_ptr<FormatWriter> FileFormat::create_file(const std::string& path, const Schema& schema,
                                                      const DatasetWriteOptions& options) const {
  CreateOptions staging{.sync = options.sync};
  if (options.if_exists == IfExists::refuse || options.if_exists == IfExists::append) staging.expected_version = "";
  return create_writer(file_system_for(path, options.file_system)->create(path, staging), schema, options);
}

}  // namespace inlay

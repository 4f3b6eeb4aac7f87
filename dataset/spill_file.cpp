#include "dataset/spill_file.h"

#include "dataset/built_in_formats.h"

namespace inlay::dataset {
namespace {

/// Fills a vector whose room is reserved, where a MemoryOutput would copy its bytes as it grows.
class VectorOutput final : public OutputStream {
 public:
  VectorOutput(ByteVector& bytes, const std::string& name) noexcept : bytes_(bytes), name_(name) {}

  const std::string& name() const noexcept override { return name_; }
  void write(Bytes bytes) override { bytes_.append(bytes); }

 private:
  ByteVector& bytes_;
  const std::string& name_;
};

/// A range of another file, which it borrows.
class FilePart final : public RandomAccessFile {
 public:
  FilePart(const RandomAccessFile& file, ByteRange range) noexcept : file_(file), range_(range) {}

  const std::string& name() const noexcept override { return file_.name(); }
  std::uint64_t size() const noexcept override { return range_.length; }
  void read_into(std::uint64_t offset, MutableBytes out) const override {
    check_range({offset, out.size()});
    file_.read_into(range_.offset + offset, out);
  }

 private:
  const RandomAccessFile& file_;
  ByteRange range_;
};

}  // namespace

ByteRange SpillFile::append(std::span<const RecordBatch> batches) {
  constexpr std::size_t usual_column_overhead = 256;
  std::size_t expected = 0;
  for (const RecordBatch& rows : batches) expected += rows.byte_size() + rows.num_columns() * usual_column_overhead;
  ByteVector bytes(allocator_);
  bytes.reserve(expected);
  encode_spilled_rows(batches, keeps_unused_entries_, std::make_shared<VectorOutput>(bytes, folder_), allocator_);

  const std::lock_guard lock(mutex_);
  if (!file_) file_.emplace(folder_);
  const ByteRange range{file_->size(), bytes.size()};
  file_->append(bytes);
  return range;
}

BatchStream SpillFile::read(ByteRange range) const {
  constexpr std::size_t worth_one_read = std::size_t{16} << 10;
  if (range.length <= worth_one_read) return decode_spilled_rows(memory_file(file_->read(range, allocator_)), {});
  return decode_spilled_rows(std::make_shared<FilePart>(*file_, range), allocator_);
}

}  // namespace inlay::dataset

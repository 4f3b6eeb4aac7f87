#include "rolling/file_series.h"

#include <algorithm>

namespace inlay::rolling {

FileSeries::FileSeries(const SeriesSettings& settings, std::string partition)
    : settings_(settings),
      partition_(std::move(partition)),
      name_(settings.next_name(partition_)),
      folder_(name_.folder) {
  if (!settings.journal_template().empty())
    journal_.emplace(settings.file_system(), name_, settings.journal_template(), settings.file_template().journal_key);
}

/// A replacing write removes the folders that it has emptied, so this looks each time.
void FileSeries::create_folder() const {
  if (!partition_.empty() && settings_.is_recoverable()) settings_.create_folder(folder_);
}

void FileSeries::save_in_journal(std::uint64_t first_row, const RecordBatch& rows) {
  create_folder();
  journal_->append(first_row, rows);
}

bool FileSeries::is_full() const noexcept {
  // An encrypted file cannot number many more row groups, and frequent flushes may make that many.
  constexpr std::size_t max_encrypted_row_groups = 30'000;
  const bool is_encrypted = settings_.file_template().journal_key.has_value();
  return file_ && (file_->rows_written() == settings_.max_rows ||
                   (is_encrypted && file_->row_groups_written() >= max_encrypted_row_groups) ||
                   file_->bytes_written() + file_->bytes_buffered() >= settings_.max_bytes);
}

void FileSeries::start_file() {
  create_folder();
  name_ = settings_.next_name(partition_);
  if (journal_) journal_->mark_file({name_.number, rows_published_, rows_published_});
  file_ = settings_.file_template().open(name_.path());
  file_->forgive_disorder();
}

void FileSeries::note_safe_rows() noexcept {
  const std::uint64_t rows = rows_published_ + (file_ && settings_.is_recoverable() ? file_->rows_in_row_groups() : 0);
  if (rows <= rows_safe_) return;
  rows_safe_ = rows;
  if (journal_) journal_->release(rows);
}

std::size_t FileSeries::write_some(const RecordBatch& batch) {
  if (!file_) start_file();
  // The size is looked at often enough that no file ends far beyond its limit.
  const std::size_t row_bytes = batch.byte_size() / batch.num_rows() + 1;
  const std::uint64_t step = std::max<std::uint64_t>(settings_.max_bytes / 8 / row_bytes, 1);
  const std::uint64_t room = settings_.max_rows.value_or(UINT64_MAX) - file_->rows_written();
  const std::size_t rows = std::min<std::uint64_t>({batch.num_rows(), step, room});
  file_->write_checked(batch.slice(0, rows));
  note_safe_rows();
  return rows;
}

void FileSeries::end_row_group() {
  if (file_) file_->end_row_group();
  note_safe_rows();
}

void FileSeries::flush() {
  if (file_) settings_.file_template().options.sync ? file_->flush() : file_->end_row_group();
  note_safe_rows();
}

PublishedFile FileSeries::publish() {
  PublishedFile published = parquet::publish_marked_file(*file_, name_.path(), {name_.number, rows_published_},
                                                         journal_ ? &*journal_ : nullptr);
  file_.reset();
  rows_published_ += published.rows;
  note_safe_rows();
  return published;
}

void FileSeries::abandon_file() noexcept {
  try {
    end_row_group();
  } catch (...) {
    note_safe_rows();  // The file has failed, but the row groups before the failure are in it.
  }
  file_.reset();
}

}  // namespace inlay::rolling

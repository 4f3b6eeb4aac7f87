#include <inlay/settings.h>

#include <algorithm>
#include <filesystem>

#include "base/fail.h"
#include "dataset/bad_row_file.h"
#include "dataset/built_in_formats.h"
#include "dataset/joining_scan.h"
#include "dataset/text_notes.h"

namespace inlay {
namespace {

std::shared_ptr<dataset::BadRowFile> bad_row_file_for(const Settings& settings, Spelling spelling) {
  if (settings.bad_rows.empty() && settings.max_bad_rows) {
    fail(ErrorKind::misuse, "option `max_bad_rows` needs option `bad_rows`, which keeps the rows that are set aside");
  }
  if (settings.bad_rows.empty()) return nullptr;
  if (settings.bad_rows != "-" && !dataset::encryption_of(settings.write).footer_key.empty()) {
    fail(ErrorKind::misuse,
         "option `bad_rows` would store rows of an encrypted output in the clear; option `bad_rows=-` prints them");
  }
  const IfExists if_exists = settings.write.if_exists;
  const bool may_replace = if_exists == IfExists::replace || if_exists == IfExists::replace_file;
  return std::make_shared<dataset::BadRowFile>(settings.bad_rows, may_replace, settings.max_bad_rows, spelling);
}

DatasetOptions reporting_to(const std::shared_ptr<dataset::BadRowFile>& file, DatasetOptions options) {
  if (file) options.text.on_bad_row = [file](const BadRow& row) { file->add(row); };
  return options;
}

/// The path need not exist.
std::filesystem::path resolved_path(const std::string& path) {
  std::error_code failure;
  const std::filesystem::path full =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, failure), failure);
  return failure ? std::filesystem::path(path) : full;
}

Job::Notes respelled(const Job::Notes& notes, Spelling spelling) {
  Job::Notes distinct;
  for (const std::string& note : notes) {
    std::string text = respell_options(note, spelling);
    if (std::ranges::count(distinct, text) == 0) distinct.push_back(std::move(text));
  }
  return distinct;
}

}  // namespace

BatchStream Settings::reshape(BatchStream batches) const {
  if (scan.drop.empty() && scan.rename.empty()) return batches;
  return Dataset(std::move(batches)).scan({.drop = scan.drop, .rename = scan.rename}).stream();
}

class Job::Stream final : public RecordBatchReader {
 public:
  Stream(Job job, Scanner scanner, std::function<void(Notes)> on_end)
      : job_(std::move(job)),
        scanner_(std::move(scanner)),
        on_end_(std::move(on_end)),
        rows_(stream_joined(*scanner_.plan_, dataset::Delivery::as_they_come)) {}

  ~Stream() override {
    rows_.reset();  // Its tasks may still report bad rows.
    if (job_.bad_rows_ && !has_ended_) job_.bad_rows_->discard();
  }

  const Schema& schema() const noexcept override { return rows_->schema(); }

  std::optional<RecordBatch> next() override {
    try {
      std::optional<RecordBatch> batch = rows_->next();
      if (!batch && !has_ended_) {
        on_end_(job_.finish(scanner_));
        has_ended_ = true;
      }
      return batch;
    } catch (const Error& error) {
      throw Error(error.kind(), respell_options(error.message(), job_.spelling_), error.place(), error.cause());
    }
  }

 private:
  Job job_;
  Scanner scanner_;
  std::function<void(Notes)> on_end_;
  BatchStream rows_;
  bool has_ended_ = false;
};

Job::Job(Settings settings, Spelling spelling, const std::function<Dataset(const DatasetOptions&)>& open)
    : settings_(std::make_shared<Settings>(std::move(settings))),
      spelling_(spelling),
      bad_rows_(bad_row_file_for(*settings_, spelling)),
      dataset_(open(reporting_to(bad_rows_, settings_->open))) {
  if (bad_rows_) dataset_.check_destination(settings_->bad_rows);
}

Scanner Job::scan() const { return dataset_.scan(settings_->scan); }

Job::Notes Job::notes(const Scanner& scanner) const { return respelled(scanner.notes(), spelling_); }

Job::Notes Job::finish(const Scanner& scanner) const {
  dataset::refuse_if_all_rows_are_bad(scanner.text_summary());
  Notes all = notes(scanner);
  if (const auto note = bad_rows_ ? bad_rows_->publish() : std::nullopt) all.push_back(*note);
  return all;
}

Table Job::to_table(const Scanner& scanner) const {
  try {
    return scanner.to_table();
  } catch (...) {
    if (bad_rows_) bad_rows_->discard();
    throw;
  }
}

BatchStream Job::stream(const Scanner& scanner, std::function<void(Notes)> on_end) const {
  return std::make_unique<Stream>(*this, scanner, std::move(on_end));
}

CopySummary Job::copy_to(const std::string& destination, std::function<void(const CopySummary&)> on_progress) const {
  CopyOptions options{settings_->scan, settings_->write, std::move(on_progress)};
  // The schema describes the input. With only some of its columns, or other names, it is not the output's too.
  if (!options.scan.columns.empty() || !options.scan.drop.empty() || !options.scan.rename.empty())
    options.write.message_type.reset();
  if (bad_rows_) {
    if (resolved_path(settings_->bad_rows) == resolved_path(destination)) {
      fail(ErrorKind::misuse, "option `bad_rows` and the output name the same file");
    }
    bad_rows_->begin();
  }
  CopySummary summary = dataset_.copy_to(destination, options);
  summary.notes = dataset::with_text_notes(std::move(summary.notes), summary.text);
  try {
    if (const auto note = bad_rows_ ? bad_rows_->publish() : std::nullopt) summary.notes.push_back(*note);
  } catch (const Error& error) {
    // A user who sees a failure must not simply append the rows again.
    fail(error.kind(), "{}: the rows are in place, but the bad rows could not be saved: {}", printable(destination),
         error.what());
  }
  summary.notes = respelled(summary.notes, spelling_);
  return summary;
}

}  // namespace inlay

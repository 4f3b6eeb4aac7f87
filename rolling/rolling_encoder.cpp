// What a RollingWriter's encoding thread does: it writes each partition's files, and publishes them when they are due.

#include "base/fail.h"
#include "base/tasks.h"
#include "parquet/write/memory_budget.h"
#include "rolling/rolling_state.h"

namespace inlay {
namespace {

/// The encoder waits while more files than this wait for their upload, so that they cannot fill the disk.
constexpr std::size_t max_waiting_uploads = 256;

/// Rows that come so fast that this much is retained make a large row group, and ending it is cheaper than journalling
/// them.
std::size_t retained_bytes_of_full_row_group(const WriteOptions& options) {
  const std::size_t wanted = std::max(options.row_group_bytes, WriteOptions().row_group_bytes);
  return parquet::MemoryBudget::affordable_row_group_bytes(wanted);
}

}  // namespace

void RollingWriter::State::run_encoder() {
  Lock lock(mutex_);
  while (true) {
    if (do_next_job(lock)) continue;
    if (is_ending_) break;
    wait_for_job(lock);
  }
  abandon_files(lock);
  has_encoder_ended_ = true;
  journaller_wakeup_.notify_one();
}

/// False if there is nothing to do.
bool RollingWriter::State::do_next_job(Lock& lock) {
  if (const auto deadline = next_deadline(); deadline && *deadline <= Clock::now()) {
    queue_staged_rows();
    expiry_request_ = request(Action::publish_expired);
  }
  if (!requests_.empty() && (requests_.front().after_row <= pending_.rows_encoded() || is_fault_settled_)) {
    const Action action = requests_.front().action;
    requests_.pop_front();
    work_on_files(lock, [&] { perform(action); });
    ++requests_done_;
  } else if (!has_lost_file_ && pending_.has_queued()) {
    encode_next_batch(lock);
  } else if (fault_ && !is_fault_settled_) {
    settle_fault(lock);
  } else if (!open_.empty() && !has_lost_file_ && memory.are_files_too_large()) {
    work_on_files(lock, [&] { shrink_files(); });
  } else {
    return false;
  }
  note_progress();
  return true;
}

void RollingWriter::State::wait_for_job(Lock& lock) {
  std::optional<Clock::time_point> deadline = next_deadline();
  if (memory.is_limited() && !open_.empty()) {
    const Clock::time_point next_look = Clock::now() + rolling::MemoryShare::poll_interval;
    deadline = std::min(deadline.value_or(next_look), next_look);
  }
  if (deadline) {
    encoder_wakeup_.wait_until(lock, *deadline);
  } else {
    encoder_wakeup_.wait(lock);
  }
}

/// When a file is due whose first and latest rows came at these times.
RollingWriter::State::Clock::time_point RollingWriter::State::expiry_of(Clock::time_point first_row_at,
                                                                        Clock::time_point latest_row_at) const {
  Clock::time_point expiry = Clock::time_point::max();
  if (options_.max_age) expiry = first_row_at + within_clock_range(*options_.max_age);
  if (!options_.max_idle || options_.partition_by.empty()) return expiry;
  return std::min(expiry, latest_row_at + within_clock_range(*options_.max_idle));
}

std::optional<RollingWriter::State::Clock::time_point> RollingWriter::State::next_deadline() const {
  if (requests_done_ < expiry_request_ || is_ending_ || fault_) return std::nullopt;
  Clock::time_point deadline = staged_since_ ? expiry_of(*staged_since_, *staged_since_) : Clock::time_point::max();
  for (const auto& partition : open_) {
    deadline = std::min(deadline, expiry_of(partition->file_since, partition->latest_row_at));
  }
  return deadline == Clock::time_point::max() ? std::nullopt : std::optional(deadline);
}

/// Runs `work` without the mutex. After a failure, the files take no more.
template <class Work>
void RollingWriter::State::work_on_files(Lock& lock, Work&& work) {
  if (has_lost_file_) return;
  std::exception_ptr fault;
  lock.unlock();
  try {
    work();
  } catch (...) {
    fault = std::current_exception();
    has_lost_file_ = true;
  }
  lock.lock();
  for (const auto& partition : open_) pending_.mark_safe(*partition, partition->files.rows_safe());
  if (fault) note_fault(fault);
}

/// Takes all partitions' pieces of a batch at once, since the mutex is slow to come back from busy callers.
void RollingWriter::State::encode_next_batch(Lock& lock) {
  // While the journal is being written, batches are retained that the open row group does not hold.
  const bool is_row_group_full =
      !is_journalling_ && pending_.bytes_retained() >= retained_bytes_of_full_row_group(options_.write);
  std::vector<Entry*> pieces;
  try {
    pieces = pending_.first_queued();
  } catch (const std::bad_alloc&) {
    has_lost_file_ = true;
    return note_fault(std::current_exception());
  }
  work_on_files(lock, [&] {
    if (is_row_group_full) for_each_file(open_.size(), [&](std::size_t i) { open_[i]->files.end_row_group(); });
    for (const Entry* piece : pieces) encode(*piece);
  });
  for (Entry* piece : pieces) pending_.mark_encoded(*piece);
}

void RollingWriter::State::encode(const Entry& entry) {
  const RecordBatch rows = router.stored_columns(entry.batch);
  rolling::FileSeries& files = entry.partition->files;
  for (std::size_t done = 0; done < rows.num_rows();) {
    if (!files.has_file()) entry.partition->file_since = entry.since;
    mark_as_latest(entry.partition);
    done += files.write_some(rows.slice(done, rows.num_rows() - done));
    if (files.is_full()) {
      publish({entry.partition});
    } else if (memory.are_files_too_large()) {
      shrink_files();
    }
  }
}

void RollingWriter::State::mark_as_latest(const std::shared_ptr<Partition>& partition) {
  const auto found = std::ranges::find(open_, partition);
  if (found != open_.end()) {
    std::rotate(found, found + 1, open_.end());
    return;
  }
  if (open_.size() == max_open_files_) publish({open_.front()});
  open_.push_back(partition);
}

void RollingWriter::State::perform(Action action) {
  if (action == Action::flush) return for_each_file(open_.size(), [&](std::size_t i) { open_[i]->files.flush(); });
  std::vector<std::shared_ptr<Partition>> due = open_;
  if (action == Action::publish_expired) {
    const Lock lock(mutex_);
    std::erase_if(due,
                  [&](const auto& each) { return expiry_of(each->file_since, each->latest_row_at) > Clock::now(); });
  }
  publish(due);
}

/// Many files wait for the disk at once, unless the caller has limited the threads or the memory.
void RollingWriter::State::for_each_file(std::size_t count, const std::function<void(std::size_t)>& work) const {
  const int threads = options_.write.threads != 0 ? options_.write.threads : waiting_threads(0);
  parallel_for(count, memory.is_limited() ? 1 : threads, work);
}

/// Ends row groups, the largest first. If that is not enough, it is footers that take the memory.
void RollingWriter::State::shrink_files() {
  std::vector<std::shared_ptr<Partition>> largest_first = open_;
  std::ranges::sort(largest_first, std::greater(),
                    [](const auto& partition) { return partition->files.bytes_buffered(); });
  for (const auto& partition : largest_first) {
    partition->files.end_row_group();
    if (memory.have_files_shrunk()) return;
  }
  publish({open_.front()});
}

/// If one file fails, those that were published all the same are still accounted for.
void RollingWriter::State::publish(const std::vector<std::shared_ptr<Partition>>& partitions) {
  std::vector<std::optional<PublishedFile>> files(partitions.size());
  std::exception_ptr fault;
  try {
    for_each_file(files.size(), [&](std::size_t i) { files[i] = partitions[i]->files.publish(); });
  } catch (...) {
    fault = std::current_exception();
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (std::optional<PublishedFile>& file = files[i]) note_published(partitions[i], std::move(*file));
  }
  if (fault) std::rethrow_exception(fault);
}

void RollingWriter::State::note_published(const std::shared_ptr<Partition>& partition, PublishedFile file) {
  std::erase(open_, partition);
  {
    const Lock lock(mutex_);
    partition->rows_published += file.rows;
    pending_.mark_safe(*partition, partition->rows_published);
    if (partition->rows_published == partition->rows_accepted) partitions_.erase(partition->files.partition());
    // The next file now starts at another row.
    rows_staged() >= rows_wanted() ? queue_staged_rows() : plan();
  }
  if (!uploads_) return announce(std::move(file));
  uploads_->wait_until_at_most(max_waiting_uploads);
  uploads_->post([this, staged = std::move(file)] { upload(staged); });
}

void RollingWriter::State::upload(const PublishedFile& staged) noexcept {
  try {
    try {
      if (std::optional<PublishedFile> file = uploader->upload(staged)) announce(std::move(*file));
    } catch (const Error& error) {
      const std::string message = fmt::format("{}; the rows wait in {}, and a new writer will upload them",
                                              error.message(), printable(uploader->staging_folder()));
      throw Error(error.kind(), message, error.place(), error.cause());
    }
  } catch (...) {
    const Lock lock(mutex_);
    report(std::current_exception());
  }
}

void RollingWriter::State::announce(PublishedFile file) {
  if (!options_.on_published) return;
  callbacks_->post([this, published = std::move(file)] {
    try {
      options_.on_published(published);
    } catch (...) {
      const Lock lock(mutex_);
      report(std::current_exception());
    }
  });
}

/// Saves what it can of the open files, and leaves them for recovery.
void RollingWriter::State::abandon_files(Lock& lock) noexcept {
  lock.unlock();
  for (const auto& partition : open_) partition->files.abandon_file();
  lock.lock();
  for (const auto& partition : open_) pending_.mark_safe(*partition, partition->files.rows_safe());
  open_.clear();
}

}  // namespace inlay

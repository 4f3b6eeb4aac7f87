#include <algorithm>

#include "base/fail.h"
#include "base/machine.h"
#include "dataset/period_check.h"
#include "rolling/rolling_state.h"

namespace inlay {
namespace {

constexpr std::size_t max_rolling_batch_bytes = std::size_t{4} << 20;

}  // namespace

RollingWriter::State::State(const std::string& folder, const parquet::AnySchema& schema, const RollingOptions& options)
    : RollingOutput(folder, schema, options),
      RowStage(router.model().message_type(), router.model().schema(), memory.rows_allocator(), options.write.limits,
               folder),
      options_(options),
      has_journal_(!settings.journal_template().empty()),
      // A partition has its file and its journal open.
      max_open_files_(std::min(options.max_open_files, open_file_allowance() / 2 + 1)),
      pending_(has_journal_),
      max_held_bytes_(memory.row_bytes()) {
  dataset::refuse_time_partition(
      router.model().schema(), folder,
      {.parquet = {.encryption = options.write.encryption}, .file_system = options.write.file_system});
  for (const std::size_t column : router.columns_of_long_keys()) {
    check_each_value(column, [this, column](std::string_view value) { router.check_key(column, value); });
  }
  recover_leftovers();
  if (options_.on_published || options_.on_error) callbacks_.emplace();
  if (uploader) uploads_.emplace();
  encoder_ = std::thread([this] { run_encoder(); });
  try {
    if (has_journal_) journaller_ = std::thread([this] { run_journaller(); });
  } catch (...) {
    end_threads();
    throw;
  }
}

RollingWriter::State::~State() {
  if (callbacks_) callbacks_->wait();  // They may write rows.
  end_threads();
  if (uploads_) uploads_->wait();
  if (callbacks_) callbacks_->wait_until_idle();
}

void RollingWriter::State::recover_leftovers() {
  const auto tell = [this](const PublishedFile& file) {
    if (options_.on_published) options_.on_published(file);
  };
  if (!uploader) return settings.recover(tell);
  settings.recover([](const PublishedFile& /*staged*/) {});
  for (const PublishedFile& staged : uploader->find_leftovers(settings)) {
    if (const std::optional<PublishedFile> file = uploader->upload(staged)) tell(*file);
  }
}

void RollingWriter::State::end_threads() noexcept {
  {
    const Lock lock(mutex_);
    seal(std::make_exception_ptr(Error(ErrorKind::misuse, "the writer is being destroyed")));
    is_ending_ = true;
  }
  encoder_wakeup_.notify_one();
  encoder_.join();
  if (journaller_.joinable()) journaller_.join();
}

RollingWriter::State::Lock RollingWriter::State::lock_for_caller() {
  if (turn_ == std::this_thread::get_id()) {
    fail(ErrorKind::misuse, "a writer cannot be called in the middle of one of its own records");
  }
  return Lock(mutex_);
}

/// A writer that has stopped has room, in that the caller goes on and gets its error.
bool RollingWriter::State::has_room() const noexcept {
  if (is_sealed_ || fault_) return is_sealed_;
  if (pending_.bytes_queued() >= options_.queue_bytes) return false;
  return !memory.is_limited() || (pending_.bytes_held() <= max_held_bytes_ && memory.has_headroom());
}

void RollingWriter::State::wait_for_room(Lock& lock) {
  if (!memory.is_limited()) return has_progress_.wait(lock, [this] { return has_room(); });
  Clock::time_point waiting_for_others_since = Clock::now();
  while (!has_progress_.wait_for(lock, rolling::MemoryShare::poll_interval, [this] { return has_room(); })) {
    if (pending_.bytes_held() != 0 || fault_) waiting_for_others_since = Clock::now();
    if (Clock::now() - waiting_for_others_since < rolling::MemoryShare::patience) continue;
    fail(ErrorKind::limit, "the row was not written: other work has held the writer's memory limit for {} seconds",
         rolling::MemoryShare::patience.count());
  }
}

bool RollingWriter::State::begin_turn(bool may_wait) {
  Lock lock = lock_for_caller();
  if (!has_room()) [[unlikely]] {
    if (!may_wait) return false;
    wait_for_room(lock);
  }
  turn_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  lock.release();
  return true;
}

void RollingWriter::State::end_turn() noexcept {
  if (!staged_since_ && rows_staged() != 0) {
    staged_since_ = Clock::now();
    encoder_wakeup_.notify_one();
    if (is_journaller_idle_) journaller_wakeup_.notify_one();
  }
  turn_.store({}, std::memory_order_relaxed);
  mutex_.unlock();
}

void RollingWriter::State::write(const RecordBatch& batch) {
  const RecordBatch rows = router.as_staged(batch);
  const std::size_t row_bytes = rows.byte_size() / std::max<std::size_t>(rows.num_rows(), 1) + 1;
  const std::size_t step = std::max<std::size_t>(bytes_wanted() / 2 / row_bytes, 1);
  Lock lock = lock_for_caller();
  check_usable();
  for (std::size_t first = 0; first < rows.num_rows(); first += step) {
    wait_for_room(lock);
    queue_staged_rows();
    check_usable();
    queue_rows(rows.slice(first, std::min(step, rows.num_rows() - first)), true);
    plan();
  }
}

void RollingWriter::State::run(Action action, bool is_closing) {
  if (callbacks_ && callbacks_->is_current()) {
    fail(ErrorKind::misuse, "a callback cannot wait for the writer that calls it");
  }
  Lock lock = lock_for_caller();
  if (is_sealed_ && !failure_ && !is_closing) check_usable();
  queue_staged_rows();
  if (is_closing) seal(std::make_exception_ptr(Error(ErrorKind::misuse, "the writer is closed")));
  const std::uint64_t ticket = request(action);
  has_progress_.wait(lock, [&] { return requests_done_ >= ticket && (!fault_ || is_fault_settled_); });

  const auto wait_for_callbacks = [&] {
    lock.unlock();
    if (uploads_) uploads_->wait();
    if (callbacks_) callbacks_->wait();
    lock.lock();
  };
  if (action == Action::roll) wait_for_callbacks();
  if (!failure_) return;
  wait_for_callbacks();  // So that `on_error` has been called.
  std::rethrow_exception(failure_);
}

std::uint64_t RollingWriter::State::rows_safe() {
  const Lock lock = lock_for_caller();
  return pending_.rows_safe();
}

std::uint64_t RollingWriter::State::request(Action action) {
  requests_.push_back({action, pending_.rows_accepted()});
  encoder_wakeup_.notify_one();
  return ++requests_made_;
}

void RollingWriter::State::queue_staged_rows() noexcept {
  try {
    if (!is_sealed_) hand_over();
  } catch (...) {
    if (!fault_) fault_ = std::current_exception();
    encoder_wakeup_.notify_one();
  }
  staged_since_.reset();
}

/// Queues the last rows. From then on, a call that would add more throws `reason`.
void RollingWriter::State::seal(std::exception_ptr reason) noexcept {
  queue_staged_rows();
  stop(std::move(reason));
  is_sealed_ = true;
  has_progress_.notify_all();
}

void RollingWriter::State::deliver(const RecordBatch& batch) { queue_rows(batch, false); }

void RollingWriter::State::queue_rows(const RecordBatch& rows, bool must_copy) {
  const Allocator& allocator = *memory.rows_allocator();
  const std::size_t before = allocator.live_bytes();
  auto [pieces, is_copy] = router.divide(rows, must_copy, memory.rows_allocator());
  // If nothing was copied, the stage is empty now, so whatever memory is not yet pending is these rows'.
  const std::size_t bytes = allocator.live_bytes() - (is_copy ? before : pending_.bytes_held());
  const bool is_regrouped = pieces.size() > 1;

  const Clock::time_point now = Clock::now();
  const std::uint64_t rows_before = pending_.rows_accepted();
  for (rolling::RowRouter::Piece& piece : pieces) {
    auto found = partitions_.find(piece.partition);
    if (found == partitions_.end()) {
      found = partitions_.emplace(piece.partition, std::make_shared<Partition>(settings, piece.partition)).first;
    }
    found->second->latest_row_at = now;
    // The pieces share their memory, which is free when the last is dropped.
    pending_.push({.batch = std::move(piece.rows),
                   .partition = found->second,
                   .bytes = &piece == &pieces.back() ? bytes : 0,
                   .since = staged_since_.value_or(now),
                   .rows_before_regrouping = is_regrouped ? std::optional(rows_before) : std::nullopt});
  }
  staged_since_.reset();
  encoder_wakeup_.notify_one();
  if (is_journaller_idle_) journaller_wakeup_.notify_one();
}

/// Rows are queued as soon as they fill a file.
std::size_t RollingWriter::State::rows_wanted() const noexcept {
  if (!options_.max_rows) return SIZE_MAX;
  if (!options_.partition_by.empty() || partitions_.empty()) return *options_.max_rows;
  const Partition& only = *partitions_.begin()->second;
  return *options_.max_rows - (only.rows_accepted - only.rows_published) % *options_.max_rows;
}

std::size_t RollingWriter::State::bytes_wanted() const noexcept {
  return std::min<std::uint64_t>(
      {max_rolling_batch_bytes, options_.queue_bytes / 2, options_.max_bytes / 2, memory.batch_bytes()});
}

RollingWriter::RollingWriter(const std::string& folder, const MessageType& schema, const RollingOptions& options)
    : state_(std::make_unique<State>(folder, schema, options)) {}

RollingWriter::RollingWriter(const std::string& folder, const Schema& schema, const RollingOptions& options)
    : state_(std::make_unique<State>(folder, schema, options)) {}

RollingWriter::~RollingWriter() = default;

RollingWriter::StageLock RollingWriter::take_stage(bool may_wait) {
  return StageLock(state_->begin_turn(may_wait) ? state_.get() : nullptr);
}

void RollingWriter::EndTurn::operator()(detail::RowStage* stage) const noexcept {
  static_cast<State*>(stage)->end_turn();
}

std::uint64_t RollingWriter::rows_safe() const { return state_->rows_safe(); }
void RollingWriter::write(const RecordBatch& batch) { state_->write(batch); }
void RollingWriter::flush() { state_->run(State::Action::flush); }
void RollingWriter::roll() { state_->run(State::Action::roll); }
void RollingWriter::close() { state_->run(State::Action::roll, true); }

}  // namespace inlay

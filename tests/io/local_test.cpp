#include <fcntl.h>
#include <inlay/cache.h>
#include <inlay/interrupt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "io/faulty_disk.h"
#include "io/files.h"
#include "io/local_file.h"
#include "io/paths.h"

namespace inlay::test {
namespace {

namespace fs = std::filesystem;

/// Runs `action` in a child process, and returns its wait status: 0 if it returned true.
template <class Action>
int status_of_child(Action&& action) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(action() ? 0 : 1);
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

TEST_CASE("the manual's example runs") {
  const inlay::FileSystemPtr files = inlay::memory_file_system();
  const auto output = files->create("logs/today.txt");
  output->write(inlay::bytes_of("hello"));
  output->close();
  const inlay::Buffer middle = files->open("logs/today.txt")->read({.offset = 1, .length = 3});
  CHECK(middle.text() == "ell");
}

TEST_CASE("output is synced before it is renamed, and its folder afterwards") {
  const TempFolder folder;
  const auto disk = std::make_shared<FaultyDisk>();
  const auto output = local_file_system_on(disk)->create(folder / "a.parquet", {.recoverable = true});
  output->write(bytes_of("x"));
  output->sync();
  REQUIRE(names_in(folder).size() == 1);
  CHECK((names_in(folder)[0].starts_with(".a.parquet.") && names_in(folder)[0].ends_with(".inlay-staging")));
  output->close();
  CHECK(disk->calls() == "wsssrs");
}

TEST_CASE("output that has failed once is never published") {
  const TempFolder folder;
  write_file(folder / "a", "old");
  const auto disk = std::make_shared<FaultyDisk>(GENERATE(0, 1), Fault::tears);
  auto output = local_file_system_on(disk)->create(folder / "a");
  const Error error = error_of([&] {
    output->write(bytes_of("new"));
    output->sync();
  });
  CHECK(mentions(error, "Input/output error"));
  CHECK(mentions(error_of([&] { output->close(); }), "incomplete"));
  output.reset();
  CHECK((names_in(folder) == Paths{"a"} && read_file(folder / "a") == "old"));
}

TEST_CASE("a killed writer leaves only recoverable output, unlocked") {
  const TempFolder folder;
  const int status = status_of_child([&] {
    const auto kept = local_file_system()->create(folder / "kept", {.recoverable = true});
    const auto other = local_file_system()->create(folder / "other");
    kept->write(bytes_of("rows"));
    other->write(bytes_of("rows"));
    return ::raise(SIGKILL) == 0;
  });
  REQUIRE(WIFSIGNALED(status));
  CHECK(local_file_system()->staged_paths(folder.path()) == Paths{folder / "kept"});
  CHECK(content_of(*local_file_system()->claim_leftovers(folder / "kept").at(0)->content()) == "rows");
}

TEST_CASE("a replaced file keeps its permissions, and a link its place") {
  const TempFolder folder;
  const auto mode = static_cast<fs::perms>(GENERATE(0600, 0444, 0666));
  write_file(folder / "real/a", "old");
  fs::permissions(folder / "real/a", mode);
  fs::create_symlink("real/a", folder / "link");
  fs::create_symlink(folder / "link", folder / "second");
  const auto output = local_file_system()->create(folder / "second", {.recoverable = true});
  for (const auto& entry : fs::directory_iterator(folder / "real")) {
    CHECK((entry.status().permissions() & ~mode & ~fs::perms::owner_all) == fs::perms::none);
  }
  output->write(bytes_of("new"));
  output->close();
  CHECK(
      (fs::is_symlink(folder / "second") && fs::is_symlink(folder / "link") && read_file(folder / "real/a") == "new"));
  CHECK(fs::status(folder / "real/a").permissions() == mode);

  fs::create_symlink("real/fresh", folder / "dangling");
  put(*local_file_system(), folder / "dangling", "made");
  CHECK(read_file(folder / "real/fresh") == "made");
  fs::create_symlink("loop", folder / "loop");
  CHECK(mentions(error_of([&] { local_file_system()->create(folder / "loop"); }), "symbolic links"));
}

TEST_CASE("paths that cannot be files are refused when output is created") {
  const TempFolder folder;
  const auto files = local_file_system();
  CHECK(mentions(error_of([&] { files->create(folder.path()); }), "Is a directory"));
  CHECK(mentions(error_of([&] { files->create(folder / "missing/a"); }), "missing/a: cannot create: No such file"));
  CHECK(mentions(error_of([&] { files->create(folder / std::string("a\0b", 3)); }), "zero byte"));
  CHECK(mentions(error_of([&] { files->open(folder.path()); }), "Is a directory"));
  CHECK(mentions(error_of([] { file_system_for("ftp://127.0.0.1/a"); }), "ftp://"));
  CHECK(names_in(folder).empty());
}

TEST_CASE("the longest names are staged and recovered") {
  const TempFolder folder;
  const std::string path = folder / (std::string(120, 'a') + "x" + std::string(134, 'b'));
  const std::string twin = folder / (std::string(120, 'a') + "y" + std::string(134, 'b'));
  local_file_system()->create(path, {.recoverable = true})->write(bytes_of("rows"));
  CHECK(local_file_system()->claim_leftovers(twin).empty());
  local_file_system()->claim_leftovers(path).at(0)->resume(4, path, "")->close();
  CHECK(get(*file_system_for("file://" + path), "file://" + path) == "rows");
}

TEST_CASE("pipes and open descriptors are written through") {
  const TempFolder folder;
  const std::string pipe = folder / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  const std::string content = random_bytes(300'000);
  std::thread writer([&] { put(*local_file_system(), pipe, content); });
  CHECK((get(*local_file_system(), pipe) == content));
  writer.join();
  CHECK(fs::is_fifo(pipe));

  Descriptor reader = Descriptor::open(pipe, O_RDONLY | O_NONBLOCK);
  const auto output = local_file_system()->create(pipe);
  reader = Descriptor();
  CHECK(mentions(error_of([&] { output->write(bytes_of("x")); }), "Broken pipe"));

  write_file(folder / "log", "before ");
  const Descriptor log = Descriptor::open(folder / "log", O_WRONLY | O_APPEND);
  put(*local_file_system(), "/dev/fd/" + std::to_string(log.number()), "after");
  CHECK(read_file(folder / "log") == "before after");
}

TEST_CASE("suspended output holds no descriptor") {
  const TempFolder folder;
  const auto open_descriptors = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  const auto before = open_descriptors();
  std::vector<std::unique_ptr<OutputStream>> outputs;
  for (int i = 0; i < 50; ++i) {
    outputs.push_back(local_file_system()->create(folder / std::to_string(i), {.sync = false}));
    outputs.back()->write(bytes_of("a"));
    outputs.back()->suspend();
  }
  CHECK(open_descriptors() == before);
  outputs[7]->write(bytes_of("b"));
  outputs[7]->close();
  outputs.clear();
  CHECK((names_in(folder) == Paths{"7"} && read_file(folder / "7") == "ab"));
}

TEST_CASE("of writers that expect one version, exactly one publishes") {
  const TempFolder folder;
  const auto files = local_file_system_on(std::make_shared<FaultyDisk>());
  put(*files, folder / "count", "");
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int added = 0; added < 25;) {
        const auto old = files->open(folder / "count");
        try {
          put(*files, folder / "count", content_of(*old) + "+", {.expected_version = old->version()});
          ++added;
        } catch (const Error&) {
          std::this_thread::yield();
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(read_file(folder / "count").size() == 100);
}

TEST_CASE("walks follow links, but never in a circle, and removal does not") {
  const TempFolder folder;
  write_file(folder / "data/a/1", "1");
  write_file(folder / "elsewhere/2", "2");
  fs::create_symlink("..", folder / "data/a/up");
  fs::create_symlink("../elsewhere", folder / "data/b");
  fs::create_symlink("nowhere", folder / "data/broken");
  const auto found = local_file_system()->list_tree(folder / "data", [](const std::string&) { return true; });
  CHECK(paths_below(folder / "data", found) == Paths{"a/1", "b/2", "broken"});
  local_file_system()->remove_tree(folder / "data");
  CHECK((names_in(folder) == Paths{"elsewhere/"} && read_file(folder / "elsewhere/2") == "2"));
}

TEST_CASE("a file that shrinks is an error, and a mapping lends its memory") {
  const TempFolder folder;
  write_file(folder / "a", "0123456789");
  const auto mapped = map_file(folder / "a");
  CHECK((content_of(*mapped) == "0123456789" && mapped->read({4, 2}).data() == mapped->read({0, 9}).data() + 4));
  const auto file = local_file_system()->open(folder / "a");
  fs::resize_file(folder / "a", 3);
  CHECK(mentions(error_of([&] { content_of(*file); }), "shrunk"));

  ScratchFile scratch;
  scratch.append(bytes_of("ab"));
  scratch.append(bytes_of("cd"));
  CHECK((content_of(scratch) == "abcd" && !fs::exists(scratch.name())));
}

TEST_CASE("after an interrupt nothing is published, and discarding works") {
  const TempFolder folder;
  const int status = status_of_child([&] {
    const auto output = local_file_system()->create(folder / "a", {.recoverable = true});
    interrupt_io();
    const bool is_refused = error_of([&] { output->close(); }).message() == "interrupted";
    output->discard();
    return is_refused;
  });
  CHECK((status == 0 && names_in(folder).empty()));
}

TEST_CASE("messages show no secret of a URL") {
  CHECK(without_secrets("https://me:p@ss@127.0.0.1/a@b.csv?sig=1#x") == "https://127.0.0.1/a@b.csv");
  CHECK(without_secrets("s3://key:secret@bucket/a?b") == "s3://bucket/a?b");
  CHECK(without_secrets("a@b/c?d") == "a@b/c?d");
}

/// Hands out its bytes a few at a time, as a slow pipe does.
class Trickle final : public InputStream {
 public:
  Trickle(std::string content, std::size_t step) : content_(std::move(content)), step_(step) {}
  const std::string& name() const noexcept override { return name_; }
  std::size_t read(MutableBytes out) override {
    const std::size_t count =
        content_.copy(reinterpret_cast<char*>(out.data()), std::min(out.size(), step_), position_);
    position_ += count;
    return count;
  }
  /// The pipe's writer stays open, and silent once it has sent everything.
  bool wait_until_ready(int /*milliseconds*/) override { return position_ < content_.size(); }

 private:
  std::string name_ = "trickle";
  std::string content_;
  std::size_t step_;
  std::size_t position_ = 0;
};

std::string packed_file(std::string_view content, Compression compression) {
  const auto files = memory_file_system();
  const auto output = compressing(files->create("a"), compression);
  output->write(bytes_of(content.substr(0, content.size() / 3)));
  output->sync();
  output->write(bytes_of(content.substr(content.size() / 3)));
  output->close();
  CHECK(error_of([&] { output->write(bytes_of("late")); }).kind() == ErrorKind::misuse);
  return get(*files, "a");
}

std::string unpacked_file(std::string content, std::size_t step) {
  return std::string(read_all(*decompressing(std::make_unique<Trickle>(std::move(content), step))).text());
}

TEST_CASE("packed streams are unpacked, and others pass through") {
  const Compression compression = GENERATE(Compression::uncompressed, Compression::gzip, Compression::zstd);
  const std::size_t step = GENERATE(1, 7, 1 << 20);
  for (const std::string& content : Paths{"", "(", "BZh,PK\n", random_bytes(3000) + std::string(40'000, 'x')}) {
    CAPTURE(compression, step, content.size());
    const std::string file = packed_file(content, compression);
    CHECK((unpacked_file(file, step) == content));
    if (compression == Compression::uncompressed) continue;
    CHECK(mentions(error_of([&] { unpacked_file(file.substr(0, file.size() - 1), step); }),
                   "trickle: the compressed file is cut"));
    CHECK(error_of([&] { unpacked_file(file + "trailing text", step); }).kind() == ErrorKind::corrupt);
  }
}

TEST_CASE("a packed stream is ready exactly when it has output") {
  const Compression compression = GENERATE(Compression::uncompressed, Compression::gzip, Compression::zstd);
  const auto stream = decompressing(std::make_unique<Trickle>(packed_file("a,b\n1,2\n", compression), 3));
  std::string seen;
  for (std::uint8_t byte = 0; stream->wait_until_ready(0); seen += static_cast<char>(byte)) {
    REQUIRE(stream->read({&byte, 1}) == 1);
  }
  CHECK(seen == "a,b\n1,2\n");
}

TEST_CASE("other packings are refused by name, and suffixes are split off") {
  CHECK(mentions(error_of([] { unpacked_file("BZh91AY&SY...", 2); }), "bzip2"));
  CHECK(mentions(error_of([] { unpacked_file("PK\x03\x04...", 99); }), "Excel"));
  CHECK((split_compression("a.csv.GZ").stem == "a.csv" && split_compression("a.zst").compression == Compression::zstd));
  CHECK((split_compression("a.gz/b").stem == "a.gz/b" && split_compression("gz").stem == "gz"));
}

/// The cache's blocks, and their bytes together.
std::pair<Paths, std::uint64_t> blocks_in(const std::string& cache) {
  std::pair<Paths, std::uint64_t> blocks;
  for (const FileInfo& file : local_file_system()->list_tree(cache, [](const std::string&) { return true; })) {
    if (!file.path.ends_with(".block")) continue;
    blocks.first.push_back(file.path);
    blocks.second += file.size;
  }
  return blocks;
}

TEST_CASE("a cache serves what it holds without its source, privately, and never a damaged block") {
  const TempFolder folder;
  const auto source = memory_file_system();
  const std::string content = random_bytes(1'000'000);
  put(*source, "secret-name", content);
  const FileInfo info = *source->stat("secret-name");
  CHECK((get(*cached_file_system(source, {folder.path()}), info.path) == content));
  const auto without_source = cached_file_system(memory_file_system(), {folder.path()});
  CHECK((content_of(*without_source->open_listed(info)) == content));

  for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
    CHECK((entry.status().permissions() & ~fs::perms::owner_all) == fs::perms::none);
    CHECK(entry.path().string().find("secret") == std::string::npos);
  }
  const Paths blocks = blocks_in(folder.path()).first;
  REQUIRE(blocks.size() == 4);
  fs::copy_file(blocks[1], blocks[0], fs::copy_options::overwrite_existing);
  fs::resize_file(blocks[1], 100);
  write_file(blocks[2], read_file(blocks[2]).replace(500, 4, "flip"));
  CHECK(error_of([&] { content_of(*without_source->open_listed(info)); }).kind() == ErrorKind::io);
  CHECK((get(*cached_file_system(source, {folder.path()}), info.path) == content));
  CHECK((content_of(*without_source->open_listed(info)) == content));

  fs::permissions(fs::path(blocks[0]).parent_path(), fs::perms::all);
  CHECK(mentions(error_of([&] { cached_file_system(source, {folder.path()}); }), "only its user"));
}

TEST_CASE("a repeat of reads fetches nothing, whatever it hints at") {
  const TempFolder folder;
  const auto source = memory_file_system();
  put(*source, "a", random_bytes(1'000'000));
  const ByteRange never_read{0, 1000};
  for (const FileSystemPtr& behind : {source, memory_file_system()}) {
    const auto file = cached_file_system(behind, {folder.path()})->open_listed(*source->stat("a"));
    file->prefetch({&never_read, 1});
    CHECK(file->read({999'000, 1000}).text() == random_bytes(1'000'000).substr(999'000));
  }
}

TEST_CASE("a cache drops what was used longest ago") {
  const TempFolder folder;
  const auto source = memory_file_system();
  const auto cached = cached_file_system(source, {folder.path(), 1'000'000});
  for (int i = 0; i < 12; ++i) {
    put(*source, std::to_string(i), random_bytes(200'000, i));
    get(*cached, std::to_string(i));
    get(*cached, "0");
    CHECK(blocks_in(folder.path()).second <= 1'000'000);
  }
  const auto without_source = cached_file_system(memory_file_system(), {folder.path()});
  CHECK_NOTHROW(content_of(*without_source->open_listed(*source->stat("0"))));
  CHECK_THROWS_AS(content_of(*without_source->open_listed(*source->stat("1"))), Error);
}

TEST_CASE("processes share a cache and its cap") {
  const TempFolder folder;
  const std::string content = random_bytes(2'000'000);
  write_file(folder / "data", content);
  const auto read_often = [&] {
    const auto cached = cached_file_system(local_file_system(), {folder / "cache", 1'500'000});
    bool is_right = true;
    for (int i = 0; i < 10; ++i) is_right &= get(*cached, folder / "data") == content;
    return is_right;
  };
  const pid_t child = ::fork();
  if (child == 0) ::_exit(read_often() ? 0 : 1);
  CHECK(read_often());
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK((status == 0 && blocks_in(folder / "cache").second <= 1'500'000));
}

}  // namespace
}  // namespace inlay::test

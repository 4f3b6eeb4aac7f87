#include "io/contract.h"

#include <inlay/cache.h>

#include <atomic>
#include <thread>

#include "io/files.h"
#include "io/paths.h"

namespace inlay::test {
namespace {

void check_reading(FileSystem& files, const std::string& path) {
  const std::string content = random_bytes(700'000);
  put(files, path, content);
  const FileInfo info = files.stat(path).value();
  CHECK((info.path == path && !info.is_folder && info.size == content.size()));
  const auto file = files.open(path);
  CHECK((file->size() == content.size() && file->version() == info.version && !info.version.empty()));
  CHECK(read_all(*files.open_stream(path)).text() == content);

  std::mt19937 random(3);
  for (int round = 0; round < 10; ++round) {
    std::vector<ByteRange> ranges = {{content.size(), 0}};
    for (int i = 0; i < 6; ++i) {
      const std::size_t offset = random() % content.size();
      ranges.push_back(
          {offset, random() % (i == 0 ? content.size() - offset : std::min(9000UL, content.size() - offset))});
    }
    const auto fresh = files.open_listed(info);
    fresh->prefetch(std::span(ranges).last(round % 7));
    const std::vector<Buffer> buffers = fresh->read_ranges(ranges);
    REQUIRE(buffers.size() == ranges.size());
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      CHECK((buffers[i].text() == content.substr(ranges[i].offset, ranges[i].length)));
    }
  }

  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads(4);
  for (std::size_t t = 0; t < threads.size(); ++t) {
    threads[t] = std::thread([&, t] {
      std::vector<std::uint8_t> out(90'000);
      for (std::size_t offset = t * 1000; offset + out.size() < content.size(); offset += 100'000) {
        file->read_into(offset, out);
        wrong += text_of(out) != content.substr(offset, out.size()) ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);

  for (const ByteRange outside : {ByteRange{content.size(), 1}, {1, SIZE_MAX}, {UINT64_MAX, 2}}) {
    CHECK(error_of([&] { file->read(outside); }).kind() == ErrorKind::corrupt);
  }
}

void check_publishing(FileSystem& files, const std::string& path) {
  auto output = files.create(path);
  output->write(bytes_of("first "));
  output->suspend();
  output->write_pieces(std::vector<Bytes>{bytes_of("in "), {}, bytes_of("pieces")});
  output->sync();
  CHECK(!files.stat(path));
  output->close();
  output->close();
  output->discard();
  CHECK(get(files, path) == "first in pieces");
  CHECK(error_of([&] { output->write(bytes_of("late")); }).kind() == ErrorKind::misuse);

  files.create(path)->write(bytes_of("dropped"));
  output = files.create(path);
  output->write(bytes_of("discarded"));
  output->discard();
  CHECK(error_of([&] { output->close(); }).kind() == ErrorKind::misuse);
  CHECK(get(files, path) == "first in pieces");

  put(files, path, "");
  CHECK((files.stat(path)->size == 0 && get(files, path).empty()));
}

void check_versions(FileSystem& files, const std::string& path) {
  const std::string old_content = random_bytes(600'000, 1);
  put(files, path, old_content, {.expected_version = ""});
  CHECK(mentions(error_of([&] { put(files, path, "x", {.expected_version = ""}); }), "exists already"));
  const auto old_file = files.open(path);
  const auto loser = files.create(path, {.expected_version = old_file->version()});
  const std::string new_content = random_bytes(600'000, 2);
  put(files, path, new_content, {.expected_version = old_file->version()});
  CHECK(mentions(error_of([&] { loser->close(); }), "was changed"));
  CHECK(files.stat(path)->version != old_file->version());
  CHECK((get(files, path) == new_content));
  try {
    const std::string seen = content_of(*old_file);
    CHECK((seen == old_content));
  } catch (const Error& error) {
    CHECK(mentions(error, "replaced"));
  }
}

void check_folders(FileSystem& files, const std::string& root) {
  const std::string odd = "k=a b+c%41é&<'\"?#";
  for (const std::string& folder : Paths{"a/deep", "skipped", odd}) files.create_folder(join_path(root, folder));
  for (const std::string& name : Paths{"z", "a.txt", "a/deep/2", "a/1", "skipped/3", join_path(odd, odd)}) {
    put(files, join_path(root, name), name);
  }
  CHECK(files.stat(root + "/a")->is_folder);
  CHECK(!files.stat(root + "/a/dee"));
  CHECK(paths_below(root, files.list(root)) == Paths{"a/", "a.txt", odd + "/", "skipped/", "z"});
  CHECK(paths_below(root, files.list(root + "/a/")) == Paths{"a/1", "a/deep/"});
  const auto found = files.list_tree(root, [&](const std::string& folder) { return folder != root + "/skipped"; });
  const Paths expected = {"a.txt", "a/1", "a/deep/2", odd + "/" + odd, "z"};
  REQUIRE(paths_below(root, found) == expected);
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(content_of(*files.open_listed(found[i])) == expected[i]);
    CHECK(found[i].version == files.stat(found[i].path)->version);
  }

  if (files.can_rename()) {
    files.rename(root + "/a", root + "/b");
    files.rename(root + "/z", root + "/b/1");
    CHECK((get(files, root + "/b/deep/2") == "a/deep/2" && get(files, root + "/b/1") == "z"));
    files.rename(root + "/b", root + "/a");
  } else {
    CHECK(error_of([&] { files.rename(root + "/z", root + "/y"); }).kind() == ErrorKind::unsupported);
  }
  files.sync(root);
  files.remove(root + "/z");
  files.remove(root + "/z");
  files.remove_tree(root + "/a");
  CHECK(paths_below(root, files.list(root)) == Paths{"a.txt", odd + "/", "skipped/"});
}

void check_leftovers(FileSystem& files, const std::string& root) {
  const std::string path = root + "/log.parquet";
  const auto start = [&](std::string_view content) {
    auto output = files.create(path, {.recoverable = true});
    output->write(bytes_of(content));
    return output;
  };
  start("older, torn");
  start("newer");
  start("discarded")->discard();
  const auto live = start("live");
  CHECK(!files.claim_leftovers(path).at(0)->is_superseded());
  put(files, path, "published meanwhile");
  CHECK(files.claim_leftovers(path).at(0)->is_superseded());
  CHECK(files.staged_paths(root) == Paths{path});
  CHECK(files.claim_leftovers(root + "/log").empty());
  CHECK(files.claim_leftovers(path).size() == 2);  // Dropping a claim leaves the output.

  const auto leftovers = files.claim_leftovers(path);
  REQUIRE(leftovers.size() == 2);
  CHECK(files.claim_leftovers(path).empty());
  CHECK((content_of(*leftovers[0]->content()) == "older, torn" && content_of(*leftovers[1]->content()) == "newer"));
  leftovers[1]->remove();
  {
    const auto refused = leftovers[0]->resume(5, path, "");
    CHECK(mentions(error_of([&] { refused->close(); }), "exists already"));
  }
  const auto resumed = files.claim_leftovers(path).at(0)->resume(5, root + "/saved.parquet", "");
  CHECK(files.claim_leftovers(path).empty());
  resumed->write(bytes_of(" rows"));
  resumed->close();
  live->close();
  CHECK((get(files, root + "/saved.parquet") == "older rows" && get(files, path) == "live"));
  CHECK(paths_below(root, files.list(root)) == Paths{"log.parquet", "saved.parquet"});
  CHECK(files.staged_paths(root).empty());
}

}  // namespace

void check_contract(FileSystem& files, const std::string& root) {
  files.create_folder(root);
  SECTION("ranges are read exactly") { check_reading(files, root + "/data.bin"); }
  SECTION("only closing publishes") { check_publishing(files, root + "/out.bin"); }
  SECTION("versions never mix") { check_versions(files, root + "/versions.bin"); }
  SECTION("folders are listed, moved and removed") { check_folders(files, root); }
  SECTION("what is missing is an error that names it") {
    const std::string missing = root + "/missing";
    CHECK(!files.stat(missing));
    for (const Error& error : {error_of([&] { files.open(missing); }), error_of([&] { files.list(missing); })}) {
      CHECK((error.kind() == ErrorKind::io && mentions(error, missing + ": cannot")));
    }
  }
  if (files.can_rename()) {
    SECTION("leftovers are claimed once, and never while they are written") { check_leftovers(files, root); }
  }
}

TEST_CASE("the local file system keeps the contract") {
  const TempFolder folder;
  check_contract(*local_file_system(), folder / "root");
}

TEST_CASE("the file system in memory keeps the contract") { check_contract(*memory_file_system(), "/some/root"); }

TEST_CASE("a cached file system keeps the contract") {
  const TempFolder folder;
  const std::uint64_t max_bytes = GENERATE(300'000, 100'000'000);
  check_contract(*cached_file_system(local_file_system(), {folder / "cache", max_bytes}), folder / "root");
}

}  // namespace inlay::test

#include "server/cli/output_files.hpp"

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "server/cli/input_files.hpp"
#include "tests/unit/temporary_folder.hpp"

namespace opclock {
namespace {

namespace fs = std::filesystem;

void write_new(std::ostream& out) { out << "new"; }

TEST_CASE("an output file is never an input, under any name") {
  const TemporaryFolder folder;
  const fs::path input = folder.path() / "input";
  std::ofstream(input) << "old";
  fs::create_symlink("input", folder.path() / "soft");
  fs::create_hard_link(input, folder.path() / "hard");
  for (const char* name : {"input", "./input", "soft", "hard", "not yet"}) {
    CHECK_THROWS_WITH(OutputFile(folder.path() / name, {input, folder.path() / "not yet"}),
                      doctest::Contains("would write over the input"));
  }
  CHECK_THROWS_WITH(OutputFile(folder.path(), {}), doctest::Contains("is a folder"));
  CHECK_THROWS_WITH(OutputFile(folder.path() / "no/such", {}), doctest::Contains("No such file"));
}

TEST_CASE("an output file is replaced whole or not at all, and keeps its links and permissions") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "file";
  const fs::path link = folder.path() / "link";
  fs::create_symlink("file", link);
  OutputFile(link, {}, OutputFile::Readers::owner).write([](std::ostream& out) { out << "old"; });

  CHECK_THROWS(OutputFile(link, {}).write([](std::ostream& out) {
    out << "half" << std::flush;
    throw std::runtime_error("stopped");
  }));
  CHECK(read_text_file(file) == "old");
  CHECK(std::ranges::distance(fs::directory_iterator(folder.path())) == 2);

  OutputFile(link, {}).write(write_new);
  CHECK(read_text_file(file) == "new");
  CHECK(fs::is_symlink(link));
  CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_THROWS_WITH(OutputFile("/dev/full", {}).write(write_new), doctest::Contains("No space left"));
}

}  // namespace
}  // namespace opclock

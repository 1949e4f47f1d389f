#include "jit/sass/line_table.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>
#include <utility>

namespace {

using namespace std::string_literals;
using opclock::FileLine;
using opclock::LineRow;
using opclock::read_line_table;

std::string fixed(std::uint64_t value, unsigned count) { return {reinterpret_cast<const char*>(&value), count}; }

std::string variable(std::int64_t value) {
  std::string bytes;
  for (; value < -64 || value > 63; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value & 0x7f);
}

/// A section as ptxas lays it out, whose second file is kernel.cu.
std::string section_of(const std::string& program) {
  const std::string header = "\1\1\xfb\x0e\x0a\0\1\1\1\1\0\0\0\1/tmp\0\0words.cuh\0\1\0\0kernel.cu\0\1\0\0\0\0\0\0\0"s;
  const std::string unit = fixed(2, 2) + fixed(header.size(), 4) + header + program;
  return fixed(unit.size(), 4) + unit;
}

/// A random function: its line program, and the rows that it stands for.
struct Function {
  std::string program = "\0\x09\2"s + fixed(0, 8);
  std::vector<LineRow> rows;
  std::uint64_t bytes = 0;

  explicit Function(std::mt19937& random) {
    std::vector<std::vector<FileLine>> calls{{}};
    int line = 1;
    for (unsigned left = 1 + random() % 40; left > 0; --left) {
      const auto caller = static_cast<std::int64_t>(random() % calls.size());
      const auto file = static_cast<std::int64_t>(1 + random() % 2);
      const int next_line = static_cast<int>(1 + random() % 300);
      const std::string call = "\x90" + variable(caller) + variable(200);
      program += "\4" + variable(file) + '\0' + variable(std::ssize(call)) + call;
      // A special opcode moves the line on by 2 and adds the row.
      program += "\3" + variable(next_line - 2 - std::exchange(line, next_line)) + "\x11";
      std::vector<FileLine> lines = calls[caller];
      lines.insert(lines.begin(), {static_cast<std::size_t>(file - 1), line});
      calls.push_back(lines);
      if (left > 1 && random() % 2 == 0) continue;
      rows.push_back({bytes, lines});
      const auto length = static_cast<std::int64_t>(16 * (1 + random() % 20));
      program += "\2" + variable(length);
      bytes += length;
    }
    program += "\0\1\1"s;
  }
};

}  // namespace

TEST_CASE("a line table gives each address its lines, from the innermost call outwards") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 300; ++round) {
    const Function other(random);
    const Function wanted(random);
    const auto table = read_line_table(section_of(other.program + wanted.program), wanted.bytes);
    REQUIRE(table.has_value() == (other.bytes != wanted.bytes));
    if (!table) continue;
    REQUIRE(table->files == std::vector{"/tmp/words.cuh"s, "/tmp/kernel.cu"s});
    REQUIRE(std::ranges::equal(table->rows, wanted.rows, {}, &LineRow::address, &LineRow::address));
    REQUIRE(std::ranges::equal(table->rows, wanted.rows, {}, &LineRow::lines, &LineRow::lines));
  }
}

TEST_CASE("a damaged line table is refused, or gives rows in order within the code") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 3000; ++round) {
    const Function function(random);
    std::string section = section_of(function.program);
    REQUIRE_FALSE(read_line_table(section.substr(0, random() % section.size()), function.bytes));
    for (unsigned left = 1 + random() % 4; left > 0; --left)
      section[random() % section.size()] = static_cast<char>(random());
    const auto rows = read_line_table(section, function.bytes).value_or(opclock::LineTable()).rows;
    REQUIRE(std::ranges::is_sorted(rows, {}, &LineRow::address));
    REQUIRE((rows.empty() || rows.back().address < function.bytes));
  }
}

#include "jit/report/source_lines.hpp"

#include <algorithm>
#include <set>

#include "jit/sass/elf.hpp"
#include "jit/sass/line_table.hpp"
#include "jit/source/header_paths.hpp"

namespace opclock {
namespace {

LineTable line_table(std::string_view cubin, std::size_t instructions) {
  for (const ElfSection& section : elf_sections(cubin).value_or(std::vector<ElfSection>())) {
    if (section.name == ".debug_line")
      return read_line_table(section.bytes, instructions * instruction_bytes).value_or(LineTable());
  }
  return {};
}

std::optional<FieldLine> users_line(const LineTable& table, const LineRow& row, const SourceText& source) {
  for (const auto& [file, line] : row.lines) {
    const std::string path = normal_path(table.files[file]);
    if (auto own = request_file(path); own && line > 0) return FieldLine{std::move(*own), line};
    if (auto origin = source.origin(line); origin && path.substr(path.rfind('/') + 1) == source_file_name)
      return origin;
  }
  return std::nullopt;
}

}  // namespace

SourceLines find_source_lines(const Evaluation& evaluation) {
  const std::vector<Instruction>& instructions = evaluation.reference.loop.code->instructions;
  SourceLines lines;
  // The toolkit's own subroutines have no rows, and must not take the line of the code before them.
  std::set<unsigned> subroutines;
  for (const Instruction& instruction : instructions) {
    if (const auto target = instruction.target(); target && instruction.opcode == "CALL") subroutines.insert(*target);
  }
  const LineTable table = line_table(evaluation.cubin, instructions.size());
  auto next = table.rows.begin();
  std::optional<FieldLine> line;
  for (const Instruction& instruction : instructions) {
    if (subroutines.contains(instruction.address)) line.reset();
    for (; next != table.rows.end() && next->address <= instruction.address; ++next)
      line = users_line(table, *next, evaluation.snippet().source);
    if (line) lines[instruction.address] = *line;
  }
  return lines;
}

}  // namespace opclock

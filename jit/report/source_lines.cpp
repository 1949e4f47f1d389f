#include "jit/report/source_lines.hpp"

#include <algorithm>
#include <set>

#include "jit/sass/elf.hpp"
#include "jit/sass/line_table.hpp"

namespace opclock {
namespace {

std::vector<LineRow> line_table(std::string_view cubin, std::size_t instructions) {
  for (const ElfSection& section : elf_sections(cubin).value_or(std::vector<ElfSection>())) {
    if (section.name == ".debug_line")
      return read_line_table(section.bytes, source_file_name, instructions * instruction_bytes)
          .value_or(std::vector<LineRow>());
  }
  return {};
}

std::optional<FieldLine> users_line(const LineRow& row, const SourceText& source) {
  for (const int line : row.lines) {
    if (auto origin = source.origin(line)) return origin;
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
  const std::vector<LineRow> rows = line_table(evaluation.cubin, instructions.size());
  auto next = rows.begin();
  std::optional<FieldLine> line;
  for (const Instruction& instruction : instructions) {
    if (subroutines.contains(instruction.address)) line.reset();
    for (; next != rows.end() && next->address <= instruction.address; ++next)
      line = users_line(*next, evaluation.snippet().source);
    if (line) lines[instruction.address] = *line;
  }
  return lines;
}

}  // namespace opclock

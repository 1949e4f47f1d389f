#include "jit/report/source_lines.hpp"

#include <algorithm>
#include <set>

#include "jit/measure/kernel_source.hpp"
#include "jit/sass/line_table.hpp"

namespace opclock {
namespace {

std::vector<LineRow> compile_line_table(const Tools& tools, const Subject& subject) {
  CompileJob job = compile_job(subject.problem, once_kernel_source(subject.problem), tools.arch);
  job.options.emplace_back("-lineinfo");
  const CompileResult compiled = tools.compilers.compile(std::move(job), tools.control).get();
  if (!compiled) return {};
  const auto listed = kernel_image(subject.once.cubin, once_kernel_name);
  const auto lined = kernel_image(compiled->cubin, once_kernel_name);
  if (!listed || !lined || listed->code != lined->code) return {};
  for (const ElfSection& section : elf_sections(compiled->cubin).value_or(std::vector<ElfSection>())) {
    if (section.name == ".debug_line")
      return read_line_table(section.bytes, source_file_name, lined->code.size()).value_or(std::vector<LineRow>());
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

SourceLines find_source_lines(const Tools& tools, const Request& request, const Subject& subject) {
  const std::vector<Instruction>& instructions = subject.yardstick.loop.code->instructions;
  SourceLines lines;
  if (subject.yardstick.work == 0) return lines;
  // A prelude without a brace has no function, and a macro's code counts where it is used.
  if (!request.expr.contains('\n') && !request.prelude.contains('{')) {
    for (const Instruction& instruction : instructions) lines[instruction.address] = {"expr", 1};
    return lines;
  }

  // The toolkit's own subroutines have no rows, and must not take the line of the code before them.
  std::set<unsigned> subroutines;
  for (const Instruction& instruction : instructions) {
    if (const auto target = instruction.target(); target && instruction.opcode == "CALL") subroutines.insert(*target);
  }
  const std::vector<LineRow> rows = compile_line_table(tools, subject);
  auto next = rows.begin();
  std::optional<FieldLine> line;
  for (const Instruction& instruction : instructions) {
    if (subroutines.contains(instruction.address)) line.reset();
    for (; next != rows.end() && next->address <= instruction.address; ++next)
      line = users_line(*next, subject.problem.source);
    if (line) lines[instruction.address] = *line;
  }
  return lines;
}

}  // namespace opclock

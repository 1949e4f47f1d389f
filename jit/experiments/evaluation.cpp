#include "jit/experiments/evaluation.hpp"

#include <algorithm>
#include <format>

#include "jit/ptx/kernel_writer.hpp"
#include "jit/sass/elf.hpp"

namespace opclock {
namespace {

/// Several copies of more than this would take longer to compile than anybody waits.
constexpr std::size_t max_instructions = 20'000;

unsigned registers_for(unsigned bits) { return bits / 64 + (bits > 1 ? 1 : 0); }

/// The words that take the results of the evaluation before.
std::vector<Carry> find_carries(const Program& program, OperandMask changing) {
  const PtxModule& module = program.module;
  std::vector<Carry> carries;
  const auto pair_up = [&](unsigned operand, unsigned from) {
    const std::vector<unsigned> words = module.words_of(operand);
    const std::vector<Output> outputs = module.outputs_of(from);
    for (std::size_t at = 0; at < std::min(words.size(), outputs.size()); ++at) {
      if (!outputs[at].is_word && module.words[words[at]].is_read) carries.push_back({words[at], outputs[at].index});
    }
  };
  if (const auto fed = program.snippet.fed) {
    pair_up(*fed, protocol::result_index);
    return carries;
  }
  // The rest is for the harness, and for the work's own values.
  unsigned registers = register_budget(program.snippet, 32) / 4;
  for (const Word& word : module.words) registers += word.is_read ? registers_for(bits_of(word.type)) : 0;
  for (const unsigned bits : module.results) registers += registers_for(bits);
  for (unsigned operand = 0; operand < program.snippet.operands.size(); ++operand) {
    if (registers > register_budget(program.snippet, 32) && (changing & operand_bit(operand)) != 0)
      pair_up(operand, operand);
  }
  return carries;
}

/// Loads the operands, evaluates once and stores the results, in a loop so that loop-invariant work moves out as it
/// does in the experiments.
std::string reference_kernel(const Program& program, OperandMask changing, const std::vector<Carry>& carries) {
  const PtxModule& module = program.module;
  KernelWriter writer(module, {.registers = program.snippet.register_limit,
                               .changing = changing,
                               .shows_values = true,
                               .has_line_table = true});
  PtxValues operands = writer.load_operands(~changing);
  writer.loop([&] {
    const PtxValues loaded = writer.load_operands(changing);
    for (std::size_t word = 0; word < loaded.size(); ++word) {
      if (!loaded[word].name.empty()) operands[word] = loaded[word];
    }
    writer.fence(Fence::work_start);
    const PtxValues results = writer.evaluate(operands);
    writer.fence(Fence::work_end);
    for (unsigned result = 0; result < results.size(); ++result)
      writer.store(results[result], result_slot(module, result));
    // The experiments use their operands again, which can rule out code that overwrites them.
    for (unsigned word = 0; word < loaded.size(); ++word) {
      if (!loaded[word].name.empty() && !std::ranges::contains(carries, word, &Carry::word))
        writer.store(loaded[word], word_slot(word));
    }
  });
  return writer.plain_kernel();
}

/// The constant operands and indexes that hoisted work depends on.
OperandMask hoisted_operands(const Evaluation& evaluation) {
  const TimedLoop& loop = evaluation.reference.loop;
  OperandMask operands = 0;
  for (const NodeId id : hoisted_nodes(loop, evaluation.reference.work)) {
    if (loop.is(id, Role::filler)) continue;
    operands |= loop.facts[id].origins;
    if (loop.instruction(id).opcode.starts_with("S2"))
      operands |= operand_bit(static_cast<unsigned>(evaluation.snippet().operands.size()));
  }
  return operands;
}

}  // namespace

unsigned Evaluation::word_registers(const std::vector<unsigned>& words) const {
  return std::ranges::fold_left(
      words, 0U, [&](unsigned sum, unsigned word) { return sum + registers_for(bits_of(module().words[word].type)); });
}

unsigned Evaluation::result_registers(const std::vector<unsigned>& results) const {
  return std::ranges::fold_left(
      results, 0U, [&](unsigned sum, unsigned result) { return sum + registers_for(module().results[result]); });
}

std::expected<std::shared_ptr<const KernelCode>, Error> read_kernel(const Toolchain& tools, std::string_view cubin) {
  const auto image = kernel_image(cubin, kernel_name);
  if (!image) return std::unexpected(Error{"compile_error", "the compiler's output has no kernel"});
  const auto listing = tools.disassembler.disassemble(tools.arch, image->code, tools.control);
  if (!listing) return std::unexpected(listing.error());
  auto instructions = parse_listing(*listing, image->code);
  if (!instructions) return std::unexpected(Error{"disassemble_failed", "nvdisasm's listing does not match the code"});
  constexpr std::uint64_t parameter_bytes = sizeof(void*) + sizeof(protocol::Arguments);
  return make_kernel_code(std::move(*instructions), static_cast<unsigned>(image->constant_bytes - parameter_bytes))
      .transform_error(
          [](const std::string& reason) { return Error{"too_much_code", "the kernel cannot be proved: " + reason}; });
}

std::expected<Evaluation, Error> build_evaluation(const Toolchain& tools, std::shared_ptr<const Program> program,
                                                  OperandMask changing) {
  std::vector<Carry> carries = find_carries(*program, changing);
  auto cubin = tools.assemble(program->snippet, reference_kernel(*program, changing, carries));
  if (!cubin) return std::unexpected(cubin.error());
  const KernelImage image = kernel_image(*cubin, kernel_name).value_or(KernelImage());
  if (image.code.size() > max_instructions * instruction_bytes) {
    return std::unexpected(
        Error{"too_much_code", std::format("one evaluation compiles to {} instructions; the limit is {}",
                                           image.code.size() / instruction_bytes, max_instructions)});
  }
  const auto code = read_kernel(tools, *cubin);
  if (!code) return std::unexpected(code.error());
  auto loop = find_timed_loop(*code, 0, program->module, changing);
  if (!loop) return std::unexpected(never_returns());

  const ValueDependence dependence = value_dependence(*loop);
  const OperandMask delicate = dependence.decide_branches | dependence.unsafe | dependence.unsafe_unless_floating;
  if (!program->snippet.fed)
    std::erase_if(
        carries, [&](Carry carry) { return (delicate & operand_bit(program->module.words[carry.word].operand)) != 0; });
  Reference reference = make_reference(std::move(*loop), program->module, changing);
  return Evaluation{std::move(program), std::move(reference), dependence,        std::move(carries),
                    std::move(*cubin),  image.shared_bytes,   image.global_bytes};
}

std::expected<Evaluation, Error> build_evaluation(const Toolchain& tools, const Request& request) {
  auto compiled = run_front_end(tools, request);
  if (!compiled) return std::unexpected(compiled.error());
  const auto program = std::make_shared<const Program>(std::move(*compiled));
  const OperandMask all = operand_bit(static_cast<unsigned>(program->snippet.operands.size())) - 1;
  // Beside an operand that is fed, the others stay as they are.
  const OperandMask changing = program->snippet.fed.transform(operand_bit).value_or(all & ~program->module.constants);
  auto evaluation = build_evaluation(tools, program, changing);
  if (!evaluation || !evaluation->reference.work.empty()) return evaluation;
  const OperandMask hoisted = hoisted_operands(*evaluation);
  return hoisted == 0 ? evaluation : build_evaluation(tools, program, changing | hoisted);
}

}  // namespace opclock

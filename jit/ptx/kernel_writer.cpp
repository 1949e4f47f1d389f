#include "jit/ptx/kernel_writer.hpp"

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <utility>

#include "jit/ptx/statements.hpp"
#include "jit/source/source_text.hpp"

namespace opclock {
namespace {

using protocol::Arguments;
using protocol::WordType;

/// A template, with the numbers that the host and the kernels agree on.
std::string fill(std::string_view name, std::map<std::string_view, SourceText> values = {}) {
  for (const auto& [key, number] : std::initializer_list<std::pair<std::string_view, std::size_t>>{
           {"arguments_bytes", sizeof(Arguments)},
           {"trips", offsetof(Arguments, trips)},
           {"target_cycles", offsetof(Arguments, target_cycles)},
           {"samples", offsetof(Arguments, samples)},
           {"warm_cycles", offsetof(Arguments, warm_cycles)},
           {"setup_in_each_block", offsetof(Arguments, setup_in_each_block)},
           {"pass_bytes", sizeof(protocol::Pass)},
           {"passes", offsetof(Arguments, passes)},
           {"sweep_offset", offsetof(Arguments, sweep_offset)},
           {"sweep_bytes", offsetof(Arguments, sweep_bytes)},
           {"script_bits", offsetof(Arguments, script)},
           {"began", offsetof(protocol::Buffer, began)},
           {"blocks", offsetof(protocol::Buffer, blocks)},
           {"first_sm", offsetof(protocol::Buffer, first_sm)},
           {"blocks_on_sm", offsetof(protocol::Buffer, blocks_on_sm)},
           {"sweep_wanted", offsetof(protocol::Buffer, sweep_wanted)},
           {"sweeps_done", offsetof(protocol::Buffer, sweeps_done)},
           {"clock", offsetof(protocol::Buffer, clock)},
           {"longest_gap_ns", offsetof(protocol::Buffer, longest_gap_ns)},
           {"arrivals", offsetof(protocol::Buffer, arrivals)},
           {"keep_slot", slot_offset(keep_slot)}})
    values.emplace(key, std::to_string(number));
  return fill_template(std::format("templates/ptx/{}.ptx", name), values).text();
}

/// The type of a load that extends a narrow integer.
std::string_view extension_of(WordType type) {
  switch (type) {
    case WordType::s8:
      return "s8";
    case WordType::s16:
      return "s16";
    case WordType::u16:
      return "u16";
    case WordType::u8:
    case WordType::e4m3:
    case WordType::e5m2:
    case WordType::bits8:
      return "u8";
    default:
      return "";
  }
}

}  // namespace

void KernelWriter::at(Place place, const std::function<void()>& write) {
  std::string* const outer = std::exchange(text_, &text_at(place));
  write();
  text_ = outer;
}

void KernelWriter::loop(const std::function<void()>& write_trip, const std::function<void()>& write_tail) {
  const auto number = static_cast<unsigned>(loops_.size());
  std::string text;
  std::string* const outer = std::exchange(text_, &text);
  const std::string head = new_label();
  fence(Fence::loop_start, number);
  add("{}:\n.pragma \"nounroll\";", head);
  write_trip();
  add("sub.u32 %o_left, %o_left, 1;\nsetp.ne.u32 %o_test, %o_left, 0;\n@%o_test bra.uni {};", head);
  fence(Fence::loop_end, number);
  await_async_work();
  if (write_tail) write_tail();
  text_ = outer;
  loops_.push_back(std::move(text));
}

void KernelWriter::await_async_work() {
  if (features_.has_wgmma) add("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;");
  if (features_.has_async_copy) add("cp.async.wait_all;");
  if (features_.has_bulk_group) add("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;");
}

void KernelWriter::fence(Fence fence, unsigned number) {
  add("pmevent.mask {:#x};", std::to_underlying(fence) + number);
}

PtxValue KernelWriter::new_register(unsigned bits) {
  return {std::format("%o_{}{}", bits == 1 ? 'p' : bits == 16 ? 'h' : bits == 32 ? 'r' : 'd', registers_++), bits};
}

std::string KernelWriter::new_label() { return std::format("$o_{}", labels_++); }

void KernelWriter::move(const PtxValue& to, const PtxValue& from) {
  if (to.bits == from.bits) {
    add("mov.{} {}, {};", to.bits == 1 ? "pred" : std::format("b{}", to.bits), to.name, from.name);
  } else if (to.bits == 1) {
    add("setp.ne.b{} {}, {}, 0;", from.bits, to.name, from.name);
  } else if (from.bits == 1) {
    add("selp.b{} {}, 1, 0, {};", to.bits, to.name, from.name);
  } else {
    add("cvt.u{}.u{} {}, {};", to.bits, from.bits, to.name, from.name);
  }
}

PtxValue KernelWriter::opaque_predicate(bool value) {
  // A plain comparison would be repeated inside the loop.
  PtxValue predicate = new_register(1);
  add("ld.volatile.global.u32 %o_a, [%o_slots+{}];", slot_offset(keep_slot));
  add("setp.{}.u32 %o_test, %o_a, 0;\nvote.sync.any.pred {}, %o_test, -1;", value ? "ne" : "eq", predicate.name);
  return predicate;
}

void KernelWriter::load(const PtxValue& value, unsigned word) {
  const std::string_view extension = extension_of(module_.words[word].type);
  add("ld.volatile.global.{} {}, [%o_slots+{}];",
      extension.empty() ? std::format("b{}", value.bits == 1 ? 32 : value.bits) : std::string(extension),
      value.bits == 1 ? "%o_a" : value.name, slot_offset(word_slot(word)));
  if (value.bits == 1) add("setp.eq.b32 {}, %o_a, %o_keep;", value.name);
}

void KernelWriter::load(PtxValues& operands, std::span<const unsigned> words) {
  for (const unsigned word : words) {
    const unsigned bits = bits_of(module_.words[word].type);
    load(operands[word] = new_register(bits == 16 ? 32 : bits), word);
  }
}

PtxValues KernelWriter::load_operands(OperandMask mask, std::span<const unsigned> except) {
  PtxValues operands(module_.words.size());
  for (unsigned at = 0; at < operands.size(); ++at) {
    const Word& word = module_.words[at];
    if (!word.is_read || (mask & operand_bit(word.operand)) == 0 || std::ranges::contains(except, at)) continue;
    if (word.special.empty() || (options_.changing & operand_bit(word.operand)) != 0) {
      load(operands, std::span(&at, 1));
    } else {
      operands[at] = {word.special};
    }
  }
  return operands;
}

void KernelWriter::store(const PtxValue& value, unsigned slot) {
  if (value.bits == 1) {
    add("@{} st.volatile.global.b32 [%o_slots+{}], %o_keep;", value.name, slot_offset(slot));
  } else {
    add("st.volatile.global.b{} [%o_slots+{}], {};", value.bits, slot_offset(slot), value.name);
  }
}

void KernelWriter::release(bool to_gpu) {
  // Ahead of a full fence, ptxas would make every atomic return its old value.
  add("st.release.{}.global.b32 [%o_slots+{}], %o_keep;", to_gpu ? "gpu" : "cta", slot_offset(keep_slot));
}

void KernelWriter::paste(const Pieces& pieces, const std::function<void(const Piece&)>& fill) {
  for (const Piece& piece : pieces) {
    if (piece.kind == Piece::Kind::text || (piece.kind == Piece::Kind::location && options_.has_line_table)) {
      *text_ += piece.value.name;
    } else if (piece.kind != Piece::Kind::location) {
      fill(piece);
    }
  }
}

PtxValues KernelWriter::evaluate(const PtxValues& operands, const std::map<unsigned, PtxValue>& homes) {
  PtxValues results;
  for (const unsigned bits : module_.results) results.push_back(new_register(bits));
  std::map<std::string_view, std::string_view> new_names;
  // Braces give each copy its own registers and labels.
  add("{{");
  const std::size_t start = text_->size();
  paste(module_.evaluation, [&](const Piece& piece) {
    if (piece.kind == Piece::Kind::output) {
      move(results[piece.index], piece.value);
      if (homes.contains(piece.index)) new_names[piece.value.name] = homes.at(piece.index).name;
    }
    if (piece.kind == Piece::Kind::input && !operands[piece.index].name.empty())
      move(piece.value, operands[piece.index]);
  });
  if (!new_names.empty()) text_->replace(start, std::string::npos, renamed(text_->substr(start), new_names));
  add("}}");
  return results;
}

PtxValues KernelWriter::registers_of(const PtxValue& result) {
  if (result.bits == 32) return {result};
  PtxValues parts{new_register(32)};
  const std::string first = parts[0].name;
  if (result.bits == 1) {
    add("selp.b32 {}, %o_keep, 0, {};", first, result.name);
  } else if (result.bits == 16) {
    // To clear the upper half, ptxas would pick other instructions for the work: F2F in place of F2FP.
    add("cvt.u16.u32 {1}, %o_keep;\nmov.b32 {0}, {{{2}, {1}}};", first, new_register(16).name, result.name);
  } else {
    add("mov.b64 {{{}, {}}}, {};", first, parts.emplace_back(new_register(32)).name, result.name);
  }
  return parts;
}

void KernelWriter::link(const PtxValue& word, WordType type, std::span<const PtxValue> after) {
  const PtxValues parts = registers_of(word);
  for (std::size_t at = 0; at < std::max(parts.size(), after.size()); ++at) {
    add("prmt.b32 {0}, {0}, {1}, %o_keep;", parts[at % parts.size()].name,
        after.empty() ? "%o_keep" : after[at % after.size()].name);
  }
  if (word.bits == 1) add("setp.eq.b32 {}, {}, %o_keep;", word.name, parts[0].name);
  if (word.bits == 64) add("mov.b64 {}, {{{}, {}}};", word.name, parts[0].name, parts[1].name);
  // ptxas must see that a narrow integer is still extended, or it would do that again as part of the work.
  if (const std::string_view from = extension_of(type); !from.empty())
    add("cvt.{0}32.{1} {2}, {2};", from[0], from, word.name);
}

void KernelWriter::draw(const Pieces& draws, const PtxValues& operands) {
  if (draws.empty()) return;
  draws_ = true;
  add("{{");
  paste(draws, [&](const Piece& piece) {
    if (piece.kind == Piece::Kind::random) {
      // The generator's high bits are its good ones.
      add("mad.lo.u32 %o_random, %o_random, 747796405, %o_stream;\nshr.u32 %o_a, %o_random, 15;");
      add("xor.b32 %o_a, %o_a, %o_random;\nmov.b64 {}, {{%o_a, %o_random}};", piece.value.name);
      return;
    }
    const PtxValue& word = operands[piece.index];
    if (word.bits < 32 || piece.value.bits != word.bits) return;
    const PtxValues parts = registers_of(word);
    for (const auto& [part, drawn] : std::views::zip(parts, registers_of(piece.value)))
      add("prmt.b32 {0}, {0}, {1}, %o_take;", part.name, drawn.name);
    if (word.bits == 64) add("mov.b64 {}, {{{}, {}}};", word.name, parts[0].name, parts[1].name);
  });
  add("}}");
}

std::string KernelWriter::prepare() {
  std::string text;
  std::string* const outer = std::exchange(text_, &text);
  const auto initialise = [&](unsigned word, const PtxValue& given) {
    const bool is_bool = module_.words[word].type == WordType::boolean;
    const PtxValue value = new_register(given.bits);
    move(value, given);
    if (is_bool) add("setp.ne.b32 %o_test, {0}, 0;\nselp.b32 {0}, 0x3210, 0, %o_test;", value.name);
    if (options_.takes_given_operand) {
      add("ld.param.u32 %o_a, [opclock_arguments+{}];", offsetof(Arguments, given_operand));
      add("setp.ne.u32 %o_test, %o_a, {};\n@%o_test", module_.words[word].operand);
    }
    store(value, word_slot(word));
  };
  add("{{");
  paste(module_.prepare, [&](const Piece& piece) {
    if (piece.kind == Piece::Kind::runs_setup)
      add("{} {}, {};", has_several_blocks() ? "selp.b32" : "mov.b32", piece.value.name,
          has_several_blocks() ? "%o_fresh, 0, %o_setup" : "%o_fresh");
    // Asynchronous work reads shared memory by another route than the setup wrote it.
    if (piece.kind == Piece::Kind::barrier && (features_.has_wgmma || features_.has_bulk_copy))
      add("fence.proxy.async;");
    if (piece.kind == Piece::Kind::barrier) add("{}", has_several_blocks() ? fill("meet_blocks") : "bar.sync 0;");
    if (piece.kind == Piece::Kind::output && (module_.words[piece.index].is_read || options_.shows_values))
      initialise(piece.index, piece.value);
  });
  add("}}");
  for (unsigned at = 0; at < module_.words.size(); ++at) {
    const Word& word = module_.words[at];
    if (!word.special.empty() && (options_.changing & operand_bit(word.operand)) != 0) initialise(at, {word.special});
  }
  for (const GlobalArray& array : options_.warms_l2 ? features_.data.arrays : std::vector<GlobalArray>())
    text += fill("warm_l2", {{"array", array.name}, {"bytes", std::to_string(array.bytes)}});
  text_ = outer;
  return text;
}

std::string KernelWriter::bounds() const {
  // Unless it knows that one block will do, ptxas saves registers by leaving loop-invariant work in the loop.
  std::string registers = options_.registers ? std::format(".maxnreg {}", *options_.registers)
                                             : std::format(".maxntid {}\n.minnctapersm 1", options_.threads);
  if (options_.cluster == 1) return registers;
  return std::format("{}\n.explicitcluster\n.reqnctapercluster {}, 1, 1", registers, options_.cluster);
}

std::string KernelWriter::kernel(const std::string& body) {
  std::string head = module_.target;
  text_ = &head;
  paste(module_.head, [](const Piece&) {});
  const std::string preparing = prepare();
  text_ = places_.data();
  return fill("kernel", {{"module", head},
                         {"bounds", bounds()},
                         {"entry", (has_several_blocks() ? fill("grid_entry") : "") +
                                       (options_.takes_script ? fill("script_entry") : "")},
                         {"registers", std::to_string(registers_ + 1)},
                         {"row_bytes", std::to_string(row_bytes(module_))},
                         {"frame", module_.frame},
                         {"prepare", preparing},
                         {"body", (draws_ ? fill("seed") : "") + text_at(Place::before) + body + text_at(Place::after)},
                         {"rare", text_at(Place::rare)},
                         {"debug", options_.has_line_table ? module_.debug : ""}});
}

std::string KernelWriter::plain_kernel() {
  // No block of a cluster may leave while another can still reach its shared memory.
  return kernel("mov.u32 %o_left, %o_trips;\n" + loops_.at(0) + (has_several_blocks() ? fill("meet_blocks") : ""));
}

std::string KernelWriter::timed_kernel() {
  // Before sm_90, ptxas checks at each shuffle that the warp has not split, unless it sees that lanes share the count.
  std::string timed = "shfl.sync.idx.b32 %o_left, %o_trips, 0, 31, -1;\n";
  if (loops_.size() == 1) {
    timed += loops_[0];
  } else {
    timed += std::format("@%o_second bra.uni $o_second;\n{}bra.uni $o_timed;\n$o_second:\n{}$o_timed:\n", loops_.at(0),
                         loops_.at(1));
  }
  timed += std::format("pmevent.mask {:#x};", std::to_underlying(Fence::order));
  const std::string pass =
      fill(has_several_blocks() ? "pass_of_grid" : "pass_of_block",
           {{"timed", timed}, {"meet_blocks", fill("meet_blocks")}, {"pass_length", fill("pass_length")}});
  const std::string again = options_.repeats_setup ? "@%o_test bra.uni $o_setup_again;" : "";
  return kernel(fill("passes", {{"loops", std::to_string(loops_.size())},
                                {"script", options_.takes_script ? fill("script_step", {{"setup_again", again}}) : ""},
                                {"pass", pass},
                                {"recorder", std::string(has_several_blocks() ? "@%o_on_sm" : "")}}));
}

std::string clock_kernel(std::string_view target) { return fill("clock", {{"target", target}}); }

}  // namespace opclock

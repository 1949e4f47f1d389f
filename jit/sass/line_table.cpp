#include "jit/sass/line_table.hpp"

#include <algorithm>
#include <limits>

namespace opclock {
namespace {

/// Lines further out than this many inlined calls are dropped.
constexpr unsigned max_call_depth = 64;
constexpr std::size_t max_path_bytes = 4096;
constexpr std::size_t max_rows = 500'000;

/// The opcodes of DWARF 2's line programs that move the state on. NVIDIA adds `inlined_call`.
enum Standard : std::uint8_t { extended, copy, advance_pc, advance_line, set_file, const_add_pc = 8, fixed_advance_pc };
enum Extended : std::uint8_t { end_sequence = 1, set_address, inlined_call = 0x90 };

/// Past its end it reads zeros, and remembers that it did.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool at_end() const { return bytes_.empty(); }
  [[nodiscard]] bool overran() const { return overran_; }

  std::string_view take(std::uint64_t count) {
    overran_ |= count > bytes_.size();
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t fixed(unsigned count) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; const unsigned char byte : take(count)) value |= std::uint64_t{byte} << 8 * shift++;
    return value;
  }

  /// LEB128. A signed number comes back in two's complement.
  std::uint64_t variable(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const std::uint64_t byte = fixed(1);
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) return is_signed && byte >= 0x40 ? value | ~0ULL << (shift + 7) : value;
    }
    overran_ = true;
    return 0;
  }

  std::string_view text() {
    const std::string_view found = take(bytes_.find('\0'));
    take(1);
    return found;
  }

 private:
  std::string_view bytes_;
  bool overran_ = false;
};

struct Header {
  std::uint64_t address_step = 1;
  std::int64_t line_base = 0;
  std::uint64_t line_range = 1;
  /// How many operands each standard opcode takes, from the first on.
  std::string_view operand_counts;
  std::vector<std::string> files;
};

std::optional<Header> read_header(Reader& unit) {
  const std::uint64_t version = unit.fixed(2);
  Reader reader(unit.take(unit.fixed(4)));
  Header header{.address_step = reader.fixed(1)};
  reader.take(1);
  header.line_base = static_cast<std::int8_t>(reader.fixed(1));  // NOLINT(bugprone-signed-char-misuse)
  header.line_range = reader.fixed(1);
  header.operand_counts = reader.take(reader.fixed(1) - 1);
  std::vector<std::string_view> folders{""};
  for (std::string_view folder = reader.text(); !folder.empty(); folder = reader.text()) folders.push_back(folder);
  for (std::string_view name = reader.text(); !name.empty(); name = reader.text()) {
    const std::uint64_t folder = reader.variable();
    if (folder >= folders.size() || folders[folder].size() > max_path_bytes) return std::nullopt;
    header.files.push_back(std::string(folders[folder]).append(folder == 0 ? "" : "/").append(name));
    for (int field = 0; field < 2; ++field) reader.variable();
  }
  if (reader.overran() || version < 2 || version > 3 || header.line_range == 0) return std::nullopt;
  return header;
}

struct Row {
  std::uint64_t address = 0;
  std::uint64_t file = 1;
  std::uint64_t line = 1;
  /// The row of the call that this one was inlined at, counted from 1 in its sequence.
  std::uint64_t caller = 0;
  bool ends_sequence = false;
};

/// Carries out one instruction, and says whether it adds the state as a row.
bool step(Reader& program, const Header& header, Row& state) {
  const std::uint64_t opcode_base = header.operand_counts.size() + 1;
  const std::uint64_t opcode = program.fixed(1);
  if (opcode >= opcode_base) {
    state.address += (opcode - opcode_base) / header.line_range * header.address_step;
    state.line += header.line_base + (opcode - opcode_base) % header.line_range;
    return true;
  }
  switch (opcode) {
    case extended: {
      Reader operands(program.take(program.variable()));
      const std::uint64_t which = operands.fixed(1);
      if (which == set_address) state.address = operands.fixed(8);
      if (which == inlined_call) state.caller = operands.variable();
      state.ends_sequence = which == end_sequence;
      return state.ends_sequence;
    }
    case copy:
      return true;
    case advance_pc:
      state.address += program.variable() * header.address_step;
      break;
    case advance_line:
      state.line += program.variable(true);
      break;
    case set_file:
      state.file = program.variable();
      break;
    case const_add_pc:
      state.address += (255 - opcode_base) / header.line_range * header.address_step;
      break;
    case fixed_advance_pc:
      state.address += program.fixed(2);
      break;
    default:
      for (auto left = static_cast<unsigned char>(header.operand_counts[opcode - 1]); left > 0; --left)
        program.variable();
  }
  return false;
}

/// The last row at an address is the one that holds; those before it are there to be named as callers.
std::vector<LineRow> resolve(const std::vector<Row>& rows, const Header& header) {
  std::vector<LineRow> resolved;
  for (std::size_t at = 0; at + 1 < rows.size(); ++at) {
    if (rows[at].address >= rows[at + 1].address) continue;
    LineRow& row = resolved.emplace_back(rows[at].address);
    std::uint64_t number = at + 1;
    for (unsigned depth = 0; depth < max_call_depth && number >= 1 && number <= at + 1; ++depth) {
      const Row& call = rows[number - 1];
      const bool is_known = call.file - 1 < header.files.size() && call.line <= std::numeric_limits<int>::max();
      if (is_known) row.lines.emplace_back(call.file - 1, static_cast<int>(call.line));
      number = call.caller;
    }
  }
  return resolved;
}

}  // namespace

std::optional<LineTable> read_line_table(std::string_view section, std::uint64_t code_bytes) {
  Reader whole(section);
  Reader program(whole.take(whole.fixed(4)));
  const auto header = read_header(program);
  if (!header) return std::nullopt;

  std::optional<LineTable> found;
  std::vector<Row> rows;
  for (Row state; !program.at_end();) {
    if (!step(program, *header, state)) continue;
    if (rows.size() == max_rows || (!rows.empty() && state.address < rows.back().address)) return std::nullopt;
    rows.push_back(state);
    if (!state.ends_sequence) continue;
    if (state.address == code_bytes) {
      if (found) return std::nullopt;
      found = LineTable{header->files, resolve(rows, *header)};
    }
    rows.clear();
    state = {};
  }
  return whole.overran() || program.overran() ? std::nullopt : found;
}

}  // namespace opclock

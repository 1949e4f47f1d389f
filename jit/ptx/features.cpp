#include "jit/ptx/features.hpp"

#include <algorithm>
#include <cstdlib>

#include "jit/ptx/statements.hpp"

namespace opclock {
namespace {

using Statements = std::vector<Statement>;

/// Of these pieces, and of the functions that they may call.
Statements with_functions(const PtxModule& module, const Pieces& pieces) {
  Statements statements = statements_of(pieces);
  const auto is_call = [](const Statement& statement) { return statement.opcode.starts_with("call"); };
  if (std::ranges::any_of(statements, is_call))
    std::ranges::move(statements_of(module.head), std::back_inserter(statements));
  return statements;
}

bool any_starts(const Statements& statements, std::string_view start, std::string_view part = "") {
  return std::ranges::any_of(statements, [&](const Statement& statement) {
    return statement.opcode.starts_with(start) && statement.opcode.contains(part);
  });
}

/// A literal, or a register that one is moved into. 0 if it is neither.
unsigned constant(const Statements& statements, std::string_view operand) {
  const auto mover = std::ranges::find_if(statements, [&](const Statement& statement) {
    return statement.opcode.starts_with("mov.") && statement.operands.size() == 2 && statement.operands[0] == operand;
  });
  const std::string literal(mover == statements.end() ? operand : mover->operands[1]);
  return static_cast<unsigned>(std::strtoul(literal.c_str(), nullptr, 0));
}

bool is_block_barrier(const Statement& statement) {
  return (statement.opcode.starts_with("bar.") || statement.opcode.starts_with("barrier.")) &&
         !statement.opcode.contains(".warp") && !statement.opcode.contains(".cluster");
}

bool names_cluster(const Statement& statement) {
  return statement.opcode.starts_with("barrier.cluster") || statement.opcode.starts_with("mapa") ||
         statement.opcode.starts_with("getctarank") || statement.opcode.contains("multicast::cluster") ||
         statement.text.contains("%cluster") || statement.text.contains("%is_explicit_cluster");
}

bool awaits_all_groups(const Statement& statement) {
  return statement.opcode.contains("wait_all") ||
         (statement.opcode.contains("wait_group") && std::ranges::contains(statement.operands, "0"));
}

std::string imbalance(const Statements& code, bool awaits_mbarrier) {
  const auto arrives = [](const Statement& statement) { return statement.opcode.contains(".arrive"); };
  if (any_starts(code, "barrier.cluster.arrive") != any_starts(code, "barrier.cluster.wait"))
    return "it must both arrive at the cluster's barrier and wait for it";
  if (std::ranges::any_of(code, is_block_barrier) &&
      std::ranges::all_of(code, [&](const Statement& one) { return !is_block_barrier(one) || arrives(one); }))
    return "it arrives at a named barrier that no thread waits for";
  if (!awaits_mbarrier && (any_starts(code, "mbarrier.arrive") || any_starts(code, "", "complete_tx")))
    return "it signals an mbarrier and never waits for it, so the barrier's phase would run away. Add the wait";
  return "";
}

}  // namespace

Features features_of(const PtxModule& module) {
  const Statements code = with_functions(module, module.evaluation);
  const Statements setup = with_functions(module, module.prepare);
  const bool awaits_mbarrier = any_starts(code, "mbarrier.", "_wait");
  Features features{
      .has_barrier = std::ranges::any_of(code, is_block_barrier) || any_starts(code, "barrier.cluster"),
      .uses_cluster = std::ranges::any_of(code, names_cluster) || std::ranges::any_of(setup, names_cluster),
      .has_dynamic_shared = std::ranges::any_of(
          module.head, [](const Piece& piece) { return piece.value.name.contains(".extern .shared"); }),
      .has_mbarrier = any_starts(code, "", "mbarrier"),
      .waits_by_parity = any_starts(code, "mbarrier.", ".parity") && any_starts(code, "", "arrive"),
      .has_wgmma = any_starts(code, "wgmma."),
      .has_tcgen05 = any_starts(code, "tcgen05."),
      .has_async_copy = any_starts(code, "cp.async.c", ".global"),
      .has_bulk_copy = any_starts(code, "cp.", "async.bulk"),
      .has_bulk_group = any_starts(code, "cp.", "bulk_group"),
      .awaits_completion = awaits_mbarrier || std::ranges::any_of(code, awaits_all_groups),
      .unbalanced = imbalance(code, awaits_mbarrier),
      .data = global_data(module)};
  for (const Statement& statement : code) {
    // A reduction has its result first and its predicate last.
    const std::size_t count_at = statement.opcode.contains(".red") ? 2 : 1;
    if (is_block_barrier(statement) && statement.operands.size() == 2 * count_at)
      features.barrier_threads = std::max(features.barrier_threads, constant(code, statement.operands[count_at]));
  }
  for (const Statement& statement : setup) {
    if (statement.opcode.starts_with("mbarrier.init") && statement.operands.size() == 2)
      features.mbarrier_threads = std::max(features.mbarrier_threads, constant(setup, statement.operands[1]));
  }
  return features;
}

}  // namespace opclock

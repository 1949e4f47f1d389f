#include "jit/experiments/independent.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "jit/experiments/links.hpp"

namespace opclock {
namespace {

using Place = KernelWriter::Place;

/// Enough that one comparison need not wait for the one before.
constexpr unsigned joined_predicates = 2;

class Independent : public Experiment {
 public:
  Independent(Layout layout, bool joins_predicates)
      : Experiment(std::move(layout)), joins_predicates_(joins_predicates) {}

  [[nodiscard]] std::string_view shape() const override { return "independent"; }

  void write(const Evaluation& evaluation, KernelWriter& writer) const override {
    const Reference& reference = evaluation.reference;
    std::vector<Chain> chains = load_chains(evaluation, writer);
    // Under one condition, ptxas would thread the branches together.
    const std::array never{writer.opaque_predicate(false), writer.opaque_predicate(false)};
    std::vector<PtxValues> results;
    for (const LoopSize size : layout().loops) {
      writer.loop(
          [&] {
            for (unsigned step = 0; step < size.steps; ++step) {
              // ptxas would move work into the one block that uses its result. So each result is used in the next
              // group's block too, or after the loop.
              const std::vector<PtxValues> previous =
                  std::exchange(results, evaluate_group(writer, std::span(chains).first(size.chains), evaluation));
              const std::string rare = writer.new_label();
              const std::string back = writer.new_label();
              writer.add("@{} bra.uni {};\n{}:", never.at(step % 2).name, rare, back);
              writer.at(Place::rare, [&] {
                writer.add("{}:", rare);
                store(writer, results);
                if (step > 0) store(writer, previous);
                for (Chain& chain : std::span(chains).first(size.chains)) chain.reload();
                // Keeps ptxas from predicating a short block, whose instructions would then take issue slots.
                writer.add("nanosleep.u32 0;\nbra.uni {};", back);
              });
            }
          },
          [&] {
            // Loads and stores wait in queues. Those still there when the clock is read would make the rate too high.
            for (std::size_t at = 0; at < results.size() && !reference.has_fixed_time; ++at)
              chains[at].await(results[at]);
            // ptxas would keep two 16-bit results in one register, and pack them in the loop.
            for (PtxValue& result : results | std::views::join) {
              if (result.bits == 16) result = writer.registers_of(result).front();
            }
            // A store for each lane takes long, so it comes after the last reading of the clock.
            writer.at(Place::after, [&] { store(writer, results); });
            if (evaluation.snippet().fed) chains.front().store();
            if (layout().figure == Figure::throughput &&
                reference.count(OpClass::store) + reference.count(OpClass::atomic) > 0)
              writer.release(reference.uses_global_memory);
          });
    }
    writer.at(Place::after, [&] { std::ranges::for_each(chains, &Chain::store); });
  }

  [[nodiscard]] Claim claim(LoopSize size) const override {
    return {.copies = size.copies(),
            .sections = size.steps,
            .joint = joins_predicates_ ? Claim::Joint::predicates : Claim::Joint::none};
  }

  [[nodiscard]] bool is_dependent() const override { return false; }

  [[nodiscard]] std::shared_ptr<const Experiment> resized(Layout layout) const override {
    return independent_copies(std::move(layout), joins_predicates_);
  }

 private:
  /// Links here would count when ptxas shares the work out between its pipes. Loads and stores do not.
  static void store(KernelWriter& writer, const std::vector<PtxValues>& results) {
    for (const PtxValue& result : results | std::views::join) writer.store(result, keep_slot);
  }

  /// The first chain lends the others what all evaluations move on, and its bools, since a warp has seven predicates.
  std::vector<Chain> load_chains(const Evaluation& evaluation, KernelWriter& writer) const {
    std::vector<unsigned> words = evaluation.reference.used_words;
    std::vector<Chain> chains;
    chains.emplace_back(evaluation, writer, writer.load_operands(~OperandMask{0}, words), words);
    std::erase_if(words,
                  [&](unsigned word) { return evaluation.module().words[word].type == protocol::WordType::boolean; });
    for (const auto [word, result, kind] : evaluation.carries) {
      if (kind == Carry::Kind::shared) std::erase(words, word);
    }
    while (chains.size() < layout().loops.back().chains)
      chains.emplace_back(evaluation, writer, chains.front().operands(), words);
    return chains;
  }

  /// Returns what must be stored, for each chain.
  std::vector<PtxValues> evaluate_group(KernelWriter& writer, std::span<Chain> chains,
                                        const Evaluation& evaluation) const {
    std::vector<PtxValues> results;
    for (Chain& chain : chains) {
      results.push_back(pick(chain.evaluate(false), uncarried(evaluation, evaluation.reference.computed_results)));
      if (!joins_predicates_ || results.size() <= joined_predicates) continue;
      PtxValues& earlier = results[results.size() - 1 - joined_predicates];
      writer.add("and.pred {0}, {0}, {1};", results.back().at(0).name, earlier.at(0).name);
      earlier.clear();
    }
    return results;
  }

  bool joins_predicates_;
};

}  // namespace

std::shared_ptr<const Experiment> independent_copies(Layout layout, bool joins_predicates) {
  return std::make_shared<Independent>(std::move(layout), joins_predicates);
}

}  // namespace opclock

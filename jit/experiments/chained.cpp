#include "jit/experiments/chained.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "jit/experiments/links.hpp"

namespace opclock {
namespace {

class Chained : public Experiment {
 public:
  Chained(Layout layout, ChainOptions options, bool rotates)
      : Experiment(std::move(layout)), options_(std::move(options)), rotates_(rotates) {}

  [[nodiscard]] std::string_view shape() const override {
    return options_.is_guarded ? "guarded" : rotates_ ? "rotating" : "direct";
  }

  void write(const Evaluation& evaluation, KernelWriter& writer) const override {
    const std::vector<unsigned>& words = options_.words;
    const PtxValues shared = writer.load_operands(~OperandMask{0}, words);
    // Neighbours under one predicate would merge into a real branch, so three take turns.
    PtxValues guards;
    while (options_.is_guarded && guards.size() < 3) guards.push_back(writer.opaque_predicate(true));

    for (const LoopSize size : layout().loops) {
      std::vector<PtxValues> chains(size.chains, shared);
      for (PtxValues& chain : chains) load(evaluation, writer, chain);
      writer.at(KernelWriter::Place::after, [&] {
        for (const PtxValues& chain : chains) {
          for (const unsigned word : words) writer.store(chain[word], word_slot(word));
        }
      });
      writer.loop([&] {
        for (unsigned copy = 0; copy < size.copies(); ++copy) {
          const std::string next = writer.new_label();
          if (options_.is_guarded) writer.add("@!{} bra.uni {};", guards[copy % guards.size()].name, next);
          PtxValues& chain = chains[copy % size.chains];
          const PtxValues results = pick(writer.evaluate(chain), evaluation.reference.computed_results);
          for (std::size_t at = words.size(); at-- > 0;)
            pass_on(writer, chain[words[at]], at < results.size() ? results[at] : chain[words[at - results.size()]]);
          if (options_.is_guarded) writer.add("{}:", next);
        }
      });
    }
    writer.at(KernelWriter::Place::after, [&] {
      for (unsigned count = 0; count < options_.multiplies; ++count)
        writer.add("mad.lo.u32 %o_trips, %o_trips, %o_trips, 1;");
      writer.store({"%o_trips"}, keep_slot);
    });
  }

  [[nodiscard]] Claim claim(LoopSize size) const override {
    return {.copies = size.copies(),
            .joint = Claim::Joint::registers,
            .depth = layout().figure == Figure::latency ? size.steps : 0,
            .has_guards = options_.is_guarded};
  }

  [[nodiscard]] std::shared_ptr<const Experiment> resized(Layout layout) const override {
    return std::make_shared<Chained>(std::move(layout), options_, rotates_);
  }

 private:
  void load(const Evaluation& evaluation, KernelWriter& writer, PtxValues& chain) const {
    writer.load(chain, options_.words);
    // To widen a 16-bit result to its operand's register would take an instruction.
    if (options_.is_guarded || evaluation.module().results[evaluation.reference.computed_results.front()] != 16) return;
    for (const unsigned word : options_.words) {
      const PtxValue wide = std::exchange(chain[word], writer.new_register(16));
      writer.move(chain[word], wide);
    }
  }

  void pass_on(KernelWriter& writer, const PtxValue& to, const PtxValue& from) const {
    // Arithmetic on one half leaves it in both. Under a guard, ptxas would spend an instruction on clearing the other.
    if (options_.is_guarded && from.bits == 16) {
      writer.add("mov.b32 {0}, {{{1}, {1}}};", to.name, from.name);
    } else {
      writer.move(to, from);
    }
  }

  ChainOptions options_;
  bool rotates_;
};

/// Whether the results can take the words' place, as often as they go into them, with no instruction in between.
bool take_results(const Evaluation& evaluation, const std::vector<unsigned>& words) {
  constexpr std::size_t most_words = 16;
  const Reference& reference = evaluation.reference;
  const std::vector<unsigned>& results = reference.computed_results;
  if (!reference.has_fixed_time || results.empty() || words.empty() || words.size() > most_words ||
      words.size() % results.size() != 0)
    return false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const unsigned bits = evaluation.module().results[results[at % results.size()]];
    const unsigned word_bits = bits_of(evaluation.module().words[words[at]].type);
    if (bits == 1 || (bits != word_bits && (bits != 32 || word_bits != 16))) return false;
  }
  // The proof could not tell a result's readers in its own copy from those in the next.
  return std::ranges::none_of(reference.work, [&](NodeId id) {
    return std::ranges::any_of(reference.loop.node(id).sources, [&](const Source& source) {
      return source.node < id && source.use.id < first_predicate && std::ranges::contains(reference.ends, source.node);
    });
  });
}

}  // namespace

std::shared_ptr<const Experiment> chained_copies(const Evaluation& evaluation, Layout layout, ChainOptions options) {
  const bool rotates = options.words.size() > evaluation.reference.computed_results.size();
  return std::make_shared<Chained>(std::move(layout), std::move(options), rotates);
}

std::vector<unsigned> direct_words(const Evaluation& evaluation) {
  const Reference& reference = evaluation.reference;
  for (unsigned operand = 0; operand < protocol::result_index; ++operand) {
    if ((reference.feeds_all & operand_bit(operand)) == 0) continue;
    std::vector<unsigned> words = reference.used_words;
    std::erase_if(words, [&](unsigned word) { return evaluation.module().words[word].operand != operand; });
    if (words.size() == reference.computed_results.size() && take_results(evaluation, words)) return words;
  }
  return {};
}

std::vector<unsigned> rotating_words(const Evaluation& evaluation) {
  const std::vector<unsigned>& words = evaluation.reference.used_words;
  const bool rotates = words.size() > evaluation.reference.computed_results.size() && take_results(evaluation, words);
  return rotates ? words : std::vector<unsigned>();
}

}  // namespace opclock

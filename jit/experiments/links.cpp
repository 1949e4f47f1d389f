#include "jit/experiments/links.hpp"

#include <algorithm>

namespace opclock {

Chain::Chain(const Evaluation& evaluation, KernelWriter& writer, PtxValues operands, std::vector<unsigned> words)
    : evaluation_(evaluation), writer_(writer), operands_(std::move(operands)), words_(std::move(words)) {
  writer_.load(operands_, words_);
  if (words_.empty()) writer_.move(spare_ = writer_.new_register(32), {"%o_keep"});
}

PtxValues Chain::evaluate(bool is_fenced) {
  writer_.draw(evaluation_.draws, operands_);
  if (is_fenced) writer_.fence(Fence::work_start);
  PtxValues results = writer_.evaluate(operands_, homes_of(evaluation_.carries, operands_));
  if (is_fenced) writer_.fence(Fence::work_end);
  for (const auto [word, result, kind] : evaluation_.carries) {
    const bool is_shared = kind == Carry::Kind::shared && !operands_[word].name.empty();
    if (is_shared || std::ranges::contains(words_, word)) writer_.move(operands_[word], results[result]);
    // Without a link, ptxas would fold one evaluation's step of an index into the next one's.
    if (is_shared && !is_fenced) writer_.link(operands_[word], evaluation_.module().words[word].type, {});
  }
  return results;
}

void Chain::link(const PtxValues& results, std::size_t words) {
  PtxValues after;
  for (const PtxValue& result : results) std::ranges::copy(writer_.registers_of(result), std::back_inserter(after));
  if (words_.empty() && !after.empty()) writer_.link(spare_, protocol::WordType::bits32, after);
  for (std::size_t at = 0; at < words; ++at) {
    // Every link waits for some result, so that none is in the way when the first arrives.
    const std::size_t first = at * after.size() / words;
    const std::size_t end = std::min(std::max((at + 1) * after.size() / words, first + 1), after.size());
    writer_.link(operands_[words_[at]], evaluation_.module().words[words_[at]].type,
                 std::span(after).subspan(first, end - first));
  }
}

void Chain::link(const PtxValues& results) { link(results, words_.size()); }

void Chain::await(const PtxValues& results) { link(results, std::min(words_.size(), results.size())); }

void Chain::reload() {
  for (const auto [word, result, kind] : evaluation_.carries) {
    if (std::ranges::contains(words_, word)) writer_.store(operands_[word], word_slot(word));
  }
  for (const unsigned word : words_) writer_.load(operands_[word], word);
}

void Chain::store() {
  if (words_.empty()) writer_.store(spare_, keep_slot);
  for (const unsigned word : words_) writer_.store(operands_[word], word_slot(word));
  for (const auto [word, result, kind] : evaluation_.carries) {
    if (kind == Carry::Kind::in_place && !operands_[word].name.empty()) writer_.store(operands_[word], word_slot(word));
  }
}

std::vector<unsigned> uncarried(const Evaluation& evaluation, std::vector<unsigned> results) {
  for (const auto [word, result, kind] : evaluation.carries) {
    if (std::ranges::contains(evaluation.reference.used_words, word)) std::erase(results, result);
  }
  return results;
}

PtxValues pick(const PtxValues& results, const std::vector<unsigned>& indexes) {
  PtxValues picked;
  for (const unsigned index : indexes) picked.push_back(results[index]);
  return picked;
}

}  // namespace opclock

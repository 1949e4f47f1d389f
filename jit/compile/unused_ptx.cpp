#include "jit/compile/unused_ptx.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "jit/source/ptx_text.hpp"
#include "jit/source/tokens.hpp"

namespace opclock {

std::string without_unused(std::string_view ptx, std::string_view source) {
  const std::vector<PtxItem> items = ptx_items(ptx);
  std::unordered_multimap<std::string_view, const PtxItem*> by_name;
  std::unordered_set<std::string_view> reached;
  std::vector<std::string_view> pending;
  const auto reach = [&](std::string_view name) {
    if (by_name.contains(name) && reached.insert(name).second) pending.push_back(name);
  };
  for (const PtxItem& item : items) by_name.emplace(item.name, &item);
  for (const PtxItem& item : items) {
    // The host fills in the tensor map that a tiling is named after.
    constexpr std::string_view tiling = "opclock_tiling_";
    const bool is_own_data = item.kind == PtxItem::Kind::data && !item.name.empty() &&
                             find_word(source, item.name) != std::string_view::npos;
    if (is_own_data || item.name.starts_with("opclock")) reach(item.name);
    if (item.name.starts_with(tiling)) reach(item.name.substr(tiling.size()));
  }
  while (!pending.empty()) {
    const auto [first, end] = by_name.equal_range(pending.back());
    pending.pop_back();
    for (const PtxItem* item : std::ranges::subrange(first, end) | std::views::values) {
      const std::string_view text = ptx.substr(item->begin, item->end - item->begin);
      const std::string_view value = text.substr(std::min(text.find('='), text.size()));
      if (item->kind == PtxItem::Kind::data && std::ranges::none_of(value, [](char c) { return c >= 'A' && c <= 'z'; }))
        continue;
      std::ranges::for_each(ptx_words(text), reach);
    }
  }
  std::string kept;
  std::size_t at = 0;
  for (const PtxItem& item : items) {
    if (item.name.empty() || reached.contains(item.name)) continue;
    kept += ptx.substr(at, item.begin - at);
    at = item.end + (ptx.substr(item.end).starts_with('\n') ? 1 : 0);
  }
  return kept.append(ptx.substr(at));
}

}  // namespace opclock

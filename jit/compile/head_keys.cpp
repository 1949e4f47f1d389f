#include "jit/compile/head_keys.hpp"

#include <ranges>

#include "jit/compile/compiler_messages.hpp"

namespace opclock {
namespace {

std::string key_with(const Pass& pass, const Names& read) {
  Macros macros;
  for (const auto& [name, value] : pass.job.macros) macros[name] = read.contains(name) ? '=' + value : "";
  return pack(
      {std::string(pass.job.head()), pack(pass.job.options), pass.job.arch, pass.files_digest, pack_macros(macros)});
}

}  // namespace

std::string HeadKeys::full(const Pass& pass) {
  return key_with(pass, pass.job.macros | std::views::keys | std::ranges::to<Names>());
}

std::string HeadKeys::narrow(const Pass& pass, Names read) {
  read.merge(read_.find(key_with(pass, {})).value_or(Names()));
  return key_with(pass, read);
}

void HeadKeys::learn(const Pass& pass, const Names& read) {
  if (read.empty()) return;
  std::string key = key_with(pass, {});
  Names all = read_.find(key).value_or(Names());
  all.insert(read.begin(), read.end());
  const std::size_t bytes = key.size() + pack_names(all).size();
  read_.put(std::move(key), std::move(all), bytes);
}

}  // namespace opclock

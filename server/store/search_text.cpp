#include "server/store/search_text.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <set>

#include "jit/request/request.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

/// How much of each field can be searched.
constexpr std::size_t searched_bytes = 4096;

// An index of trigrams cannot find "%" or ">>", so each run also lists its pieces of one or two characters, padded to
// three with a character that searchable() never leaves.
bool is_short(std::string_view word) {
  return word.size() < 3 &&
         std::ranges::all_of(
             word, [](unsigned char letter) { return letter < 0x80 && letter != ' ' && letter != '\n'; });
}

std::string padded(const std::string& word) { return word + std::string(3 - word.size(), '\4'); }

bool is_in_name(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80; }

/// Keeps a space only between two names or numbers. A word that is looked for has none, so "a/b" finds "a / b".
std::string squeezed(std::string_view text) {
  std::string kept;
  bool after_space = false;
  for (const char letter : text) {
    const bool is_space = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (after_space && !kept.empty() && is_in_name(kept.back()) && is_in_name(letter)) kept += ' ';
    if (!is_space) kept += letter;
    after_space = is_space;
  }
  return kept;
}

}  // namespace

std::string searchable(std::string_view text) {
  constexpr std::string_view wildcards = "%_\\";
  std::string plain(text);
  for (char& letter : plain) {
    if (const std::size_t place = wildcards.find(letter); place != std::string_view::npos) {
      letter = static_cast<char>(place + 1);
    } else if (static_cast<unsigned char>(letter) < ' ') {
      letter = '\n';
    } else if (letter >= 'A' && letter <= 'Z') {
      letter += 'a' - 'A';
    }
  }
  return plain;
}

std::string search_words(const Json& request, const Json& result) {
  std::string words;
  const auto add = [&](const Json& value) {
    if (!value.is_string()) return;
    const auto& text = value.get_ref<const std::string&>();
    std::size_t size = std::min(text.size(), searched_bytes);
    while ((text[size] & 0xc0) == 0x80) --size;  // Not in the middle of a character.
    if (size > 0) words += searchable(squeezed(std::string_view(text).substr(0, size))) + "\n";
  };
  for (const char* field : {"expr", "type", "args", "flags", "title", "tags", "author", "prelude", "setup", "carry"}) {
    // A string iterates as itself.
    if (const auto found = request.find(field); found != request.end())
      std::for_each(found->begin(), found->end(), add);
  }
  for (const std::string_view field : launch_fields) {
    for (const Json* sizes : {&request, &member(request, "sweep")}) {
      if (const std::string size = text_at(*sizes, field); !size.empty()) add(std::format("{}={}", field, size));
    }
  }
  std::set<std::string> short_words;
  for (std::size_t start = 0; start < words.size(); ++start) {
    for (const std::size_t size : {1, 2}) {
      if (const std::string word = words.substr(start, size); is_short(word)) short_words.insert(padded(word));
    }
  }
  for (const std::string& word : short_words) words += word;
  // Without their short pieces, or "m" and "9" would find every run.
  return words + searchable("\n" + text_at(request, "arch") + "\n" + text_at(result, "arch"));
}

std::string search_gpu(const Json& result) {
  return searchable(text_at(result, "gpu.name") + "\n" + text_at(result, "gpu.uuid") + "\n" +
                    text_at(result, "gpu.arch"));
}

std::string search_word(std::string_view word) {
  const std::string plain = searchable(word);
  return is_short(plain) ? padded(plain) : plain;
}

}  // namespace opclock

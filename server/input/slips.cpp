#include "server/input/slips.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "server/store/record.hpp"

namespace opclock {
namespace {

using Signature = std::pair<std::string_view, std::string_view>;

constexpr std::array<Signature, 5> packers{
    {{"\x1f\x8b", "gzip"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\xfd\x37zXZ", "xz"}, {"BZh9", "bzip2"}, {"PK\3\4", "zip"}}};

constexpr std::array<Signature, 8> strays{{
    {"\u201c", "It has curly quotes, where JSON needs straight ones."},
    {"\u201d", "It has curly quotes, where JSON needs straight ones."},
    {"\u201e", "It has curly quotes, where JSON needs straight ones."},
    {"\u00a0", "It has a no-break space there, as text copied from a page does. Type a plain space."},
    {"\u202f", "It has a no-break space there, as text copied from a page does. Type a plain space."},
    {"\u200b", "It has an invisible zero-width space there. Delete it."},
    {"`", "It has a Markdown fence. Keep only the JSON inside it."},
    {"'", R"(JSON has double quotes, not single ones. In cmd.exe, write -d "{\"expr\": \"a + b\"}".)"},
}};

bool is_form(std::string_view text) {
  const std::size_t name_end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  return name_end > 0 && name_end != std::string_view::npos && text[name_end] == '=';
}

}  // namespace

bool is_text(std::string_view bytes) { return !bytes.contains('\0') && Json::parse(json_text(bytes)) == bytes; }

std::optional<std::string> why_not_text(std::string_view bytes, std::size_t first_line) {
  if (is_text(bytes)) return std::nullopt;
  for (const auto& [signature, packer] : packers) {
    if (bytes.starts_with(signature)) return std::format("is compressed with {}: unpack it first", packer);
  }
  if (bytes.starts_with("SQLite format")) return "is a database: `opclock export` makes an archive of one";
  if (bytes.contains('\0')) return "has NUL bytes, as UTF-16 and binary files do: save it as UTF-8 text";
  for (const auto line : bytes | std::views::split('\n')) {
    if (!is_text(std::string_view(line))) break;
    ++first_line;
  }
  return std::format("is not UTF-8 at line {}, and may be Latin-1: save it as UTF-8", first_line);
}

std::optional<std::string> json_slip(std::string_view text, std::size_t place, std::string_view reason) {
  if (is_form(text)) return R"(It is a form, in which a + may mean a plus or a space. Write {"expr": "a + b"}.)";
  if (text.starts_with(',')) return "Objects with commas between them need [ and ] around them.";
  if (place >= text.size()) return "It is cut off before its end.";
  for (const auto& [stray, cause] : strays) {
    if (text.substr(place).starts_with(stray)) return std::string(cause);
  }
  const std::string_view before = text.substr(0, place);
  if ((text[place] == '}' || text[place] == ']') &&
      before.substr(0, before.find_last_not_of(" \t\r\n") + 1).ends_with(','))
    return "JSON allows no comma after the last item.";
  if (reason.contains("control character") && (text[place] == '\n' || text[place] == '\r'))
    return R"(A string is still open at the end of the line. Close it with a straight quote, or write the break as \n.)";
  return std::nullopt;
}

}  // namespace opclock

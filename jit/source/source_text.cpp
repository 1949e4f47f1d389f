#include "jit/source/source_text.hpp"

#include <algorithm>
#include <ranges>

#include "jit/source/tokens.hpp"
#include "jit/support/embedded.hpp"

namespace opclock {

SourceText& SourceText::add(std::string_view glue) {
  text_ += glue;
  line_ += static_cast<int>(std::ranges::count(glue, '\n'));
  return *this;
}

SourceText& SourceText::add(const SourceText& other) {
  for (const Span& span : other.spans_) spans_.emplace_back(span).first_line += line_ - 1;
  return add(other.text_);
}

SourceText& SourceText::add_field(const std::string& field, std::string_view text, int first_line) {
  if (!text_.empty() && !text_.ends_with('\n')) add("\n");
  const Diagnostic end = diagnostic_at(text, text.size(), field, "");
  spans_.push_back({field, line_, end.line, first_line, end.column - 1});
  // A closing backslash would join the next line to the user's.
  return add(text).add(text.ends_with('\\') ? "\n\n" : "\n");
}

std::optional<FieldLine> SourceText::origin(int line) const {
  for (const Span& span : spans_ | std::views::reverse) {
    const int offset = line - span.first_line;
    if (offset >= 0 && offset < span.lines) return FieldLine{span.field, span.first_field_line + offset};
    if (offset == span.lines) return FieldLine{span.field, span.first_field_line + offset - 1, span.last_columns};
  }
  return std::nullopt;
}

SourceText fill_template(std::string_view file, const std::map<std::string_view, SourceText>& values) {
  SourceText filled;
  std::string_view rest = embedded_file(file);
  for (std::size_t open = 0; (open = rest.find("${")) != std::string_view::npos;) {
    const std::size_t close = rest.find('}', open);
    filled.add(rest.substr(0, open)).add(values.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 1);
  }
  return filled.add(rest);
}

}  // namespace opclock

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opclock {

/// A line of one of the request's fields.
struct FieldLine {
  std::string field;
  int line = 0;
  /// The generated line comes just after the field's last line, which has this many characters.
  std::optional<int> after_column;
};

/// Generated source that remembers which of its lines are the user's.
class SourceText {
 public:
  SourceText() = default;
  SourceText(std::string_view glue) { add(glue); }    // NOLINT(google-explicit-constructor)
  SourceText(const std::string& glue) { add(glue); }  // NOLINT(google-explicit-constructor)

  SourceText& add(std::string_view glue);
  SourceText& add(const std::string& glue) { return add(std::string_view(glue)); }
  SourceText& add(const char* glue) { return add(std::string_view(glue)); }
  SourceText& add(const SourceText& other);
  /// Adds a field's text on lines of its own, so that columns stay as the user typed them.
  SourceText& add_field(const std::string& field, std::string_view text, int first_line = 1);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Where a line of the text (counted from 1) came from, if from the user.
  [[nodiscard]] std::optional<FieldLine> origin(int line) const;

 private:
  struct Span {
    std::string field;
    int first_line = 0;
    int lines = 0;
    int first_field_line = 0;
    int last_columns = 0;
  };
  std::string text_;
  int line_ = 1;
  std::vector<Span> spans_;
};

/// An embedded template with each `${name}` replaced.
SourceText fill_template(std::string_view file, const std::map<std::string_view, SourceText>& values);

}  // namespace opclock

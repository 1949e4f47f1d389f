#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <iosfwd>
#include <string>
#include <string_view>

#include "jit/support/error.hpp"
#include "jit/support/json.hpp"

namespace opclock {

/// A deep tree overflows the stack, and a wide object takes quadratic time.
struct JsonLimits {
  std::size_t depth = 32;
  /// Of one object.
  std::size_t members = 10'000;
  /// Of one that is the member "files" of another.
  std::size_t files = 10'000;
  /// Of the whole input.
  std::size_t values = SIZE_MAX;
};

/// Reads JSON from someone else: objects or arrays, one after another, on one line each or on many. Comments are
/// allowed. An error is "bad_request" or "too_large", and names the place and the likely slip.
class JsonReader {
 public:
  /// Messages start with `name`.
  JsonReader(std::istream& in, std::string name, JsonLimits limits = {});

  /// Null at the end. Do not call it again after an error.
  std::expected<Json, Error> next();

  /// The line, from 1, where the last value ended.
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  void pass(std::string_view text);
  /// `text` is what has been read of the value.
  Error syntax_error(std::string text, std::size_t place, std::string_view reason);

  std::streambuf& in_;
  const std::string name_;
  const JsonLimits limits_;
  std::size_t values_ = 0;
  std::size_t line_ = 1;
  std::size_t column_ = 1;
};

/// The one value in `text` or, where it has several, an array of them in which arrays are spliced.
std::expected<Json, Error> read_json(std::string_view text, const std::string& name, JsonLimits limits = {});

}  // namespace opclock

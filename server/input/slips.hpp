#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// What people do to a text by accident, put in words that say how to undo it.
namespace opclock {

/// Whether this is UTF-8 with no NUL, which both databases can hold.
bool is_text(std::string_view bytes);

/// Why bytes that begin at line `first_line` of their input are not text, as in "is compressed with gzip: ...".
std::optional<std::string> why_not_text(std::string_view bytes, std::size_t first_line = 1);

/// The likely cause, as a sentence, when JSON goes wrong at `text[place]`; `reason` is the parser's. `text` starts
/// where an object or array should.
std::optional<std::string> json_slip(std::string_view text, std::size_t place, std::string_view reason);

}  // namespace opclock

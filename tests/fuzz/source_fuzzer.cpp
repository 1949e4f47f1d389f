// Declarations, the rest of a request's code, and the compiler's log. The input is those fields, parted by backticks.

#include <cstdint>
#include <sstream>
#include <string>
#include <tuple>

#include "jit/request/request.hpp"
#include "jit/source/declaration.hpp"
#include "jit/source/diagnostics.hpp"
#include "jit/source/snippet.hpp"

using namespace opclock;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream input(std::string(data, data + size));
  Request request{.args = {"", ""}};
  std::string log;
  for (std::string* field :
       {&request.args[0], &request.args[1], &request.expr, &request.prelude, &request.setup, &log}) {
    std::getline(input, *field, '`');
  }
  std::erase(request.args, "");
  for (const std::string& text : request.args) std::ignore = parse_declaration(text, "args[0]");

  if (const auto snippet = make_snippet(request, size % 2 == 0 ? Dialect::quick : Dialect::plain)) {
    compile_error(errors_in_log(log, snippet->source));
    warnings_in_log(log, snippet->source);
    std::ignore = make_snippet(request, Dialect::quick, names_to_assume(*snippet, log));
  }
  return 0;
}

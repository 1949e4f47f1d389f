# opclock_embed(TARGET NAME=PATH...) links files into TARGET, where opclock::embedded_file(NAME) finds them.
function(opclock_embed target)
  set(assembly "")
  set(rows "")
  set(paths "")
  set(index 0)
  foreach(pair IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.+)$" _ "${pair}")
    set(symbol "opclock_file_${index}")
    string(APPEND assembly
      "asm(\".pushsection .rodata\\n${symbol}: .incbin \\\"${CMAKE_MATCH_2}\\\"\\n${symbol}_end: .popsection\");\n"
      "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND rows "      {\"${CMAKE_MATCH_1}\", {${symbol}, ${symbol}_end}},\n")
    list(APPEND paths "${CMAKE_MATCH_2}")
    math(EXPR index "${index} + 1")
  endforeach()
  set(source "${CMAKE_BINARY_DIR}/embedded_files.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "jit/support/embedded.hpp"
@assembly@
const opclock::EmbeddedFiles& opclock::embedded_files() {
  static const EmbeddedFiles files{
@rows@  };
  return files;
}
]])
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${paths}")
  target_sources(${target} PRIVATE "${source}")
endfunction()

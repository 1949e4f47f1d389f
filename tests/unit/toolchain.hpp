#pragma once

#include <doctest/doctest.h>

#include <string>
#include <utility>

#include "jit/experiments/evaluation.hpp"
#include "jit/source/headers.hpp"

namespace opclock::testing {

/// The real compilers. Their processes end with it, so tests that count children see none of them.
class Compilers {
 public:
  Toolchain tools(const std::string& arch = "sm_90") { return {pool_, assembler_, disassembler_, arch, {}}; }

  Evaluation evaluation_of(const Request& request, const std::string& arch = "sm_90") {
    auto evaluation = build_evaluation(tools(arch), request);
    if (!evaluation) FAIL(evaluation.error().message);
    return std::move(*evaluation);
  }

 private:
  EngineSettings settings_{.cores = 2};
  CompilerPool pool_{settings_, built_in_headers()};
  Assembler assembler_{settings_, pool_.toolkit().ptxas};
  Disassembler disassembler_{settings_, pool_.toolkit().nvdisasm};
};

}  // namespace opclock::testing

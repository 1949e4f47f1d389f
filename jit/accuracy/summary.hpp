#pragma once

#include <vector>

#include "jit/accuracy/check.hpp"
#include "jit/result/result.hpp"

namespace opclock {

/// A run's `accuracy`.
result::Accuracy accuracy_summary(const AccuracyFindings& findings, const std::vector<CheckedOperand>& operands,
                                  const AccuracyRequest& wanted);

/// What the check left out.
std::vector<result::Note> notes_on_accuracy(const AccuracyFindings& findings);

}  // namespace opclock

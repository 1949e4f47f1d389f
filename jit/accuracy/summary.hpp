#pragma once

#include <vector>

#include "jit/accuracy/check.hpp"
#include "jit/report/notes.hpp"
#include "jit/support/json.hpp"

namespace opclock {

/// A run's `accuracy`.
Json accuracy_summary(const AccuracyFindings& findings, const std::vector<CheckedOperand>& operands,
                      const AccuracyRequest& wanted);

/// What the check left out.
std::vector<Note> notes_on_accuracy(const AccuracyFindings& findings);

}  // namespace opclock

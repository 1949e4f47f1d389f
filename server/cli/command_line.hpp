#pragma once

namespace opclock {

/// Parses the arguments and carries out the command. Returns the exit status: 0, 1 when a run or a check failed, and 2
/// when the command could not be carried out at all.
int run_command_line(int argc, char** argv);

}  // namespace opclock

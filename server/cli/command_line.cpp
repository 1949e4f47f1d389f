#include "server/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>

#include "server/cli/service_options.hpp"

namespace opclock {

int run_command_line(int argc, char** argv) {
  CLI::App app("What does this CUDA expression cost?", "opclock");
  try {
    app.set_version_flag("--version", "opclock " OPCLOCK_VERSION);
    app.require_subcommand(1);
    add_service_commands(app);
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "opclock: " << error.what() << '\n';
    return 2;
  }
}

}  // namespace opclock

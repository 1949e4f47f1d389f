#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "jit/child_roles.hpp"

int main(int argc, char** argv) {
  if (const auto status = opclock::run_child_role(argc, argv)) return *status;
  return doctest::Context(argc, argv).run();
}

# What the tests and the linters need as well. `./run` makes it in .conda/tools.
name: opclock-tools
channels:
  - conda-forge
dependencies:
  - clang-22=22.1  # the built-in headers that clang-tidy needs
  - clang-tools=22.1
  - cutlass=4.3.5  # real headers to measure
  - postgresql=18
  - python=3.15
  - ruff=0.16
  - shellcheck=0.11

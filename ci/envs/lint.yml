# Linters, and the compiler for libFuzzer.
name: fakenpu-lint
channels: [conda-forge, nodefaults]
dependencies:
  - clangxx=22.1.0
  - clang-tools=22.1.0
  - compiler-rt=22.1.0
  - shellcheck
  - ruff
  - mypy
  - gcovr

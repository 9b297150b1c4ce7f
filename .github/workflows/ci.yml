name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/fakenpu
            ~/.cache/ccache
          key: ${{ hashFiles('environment.yml', 'ci/envs/*.yml') }}-${{ github.sha }}
          restore-keys: ${{ hashFiles('environment.yml', 'ci/envs/*.yml') }}-
      - run: .ci/run

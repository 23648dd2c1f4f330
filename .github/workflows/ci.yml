name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    env:
      XDG_CACHE_HOME: /var/cache/ci
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: |
            /var/cache/ci/ccache
            /var/cache/ci/twinwarp-lint
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run

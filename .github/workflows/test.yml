name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      # Without git, the checkout is a plain folder, and nothing can be installed from its URL.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: ci/test

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        java: [17, 25]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
      # .ci/run installs MinIO, Prometheus, actionlint and Node for Azurite with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" .ci/run

  quick:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - run: mvn -B -ntp -fae verify

  tarball:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - run: mvn -B -ntp -DskipTests -pl forelog-cli -am package
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: forelog-cli/target/forelog-*.tar.gz
          if-no-files-found: error

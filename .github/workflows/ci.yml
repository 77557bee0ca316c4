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
    container:
      image: debian:12  # .ci/install names its packages
      options: --privileged --init --volume /srv  # the tests build images, in /srv, and start a two-node SLURM
    steps:
      - run: apt-get update -qq && apt-get install -y -qq bzip2 ca-certificates curl git python3
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2  # for Apptainer
      - run: .ci/run

name: Check

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  # The real services under test are Debian 12's. sshd and buildah need namespaces and mounts.
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: node:20-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - run: .ci/run

  # The tests build the image on a stand-in base. This builds it on the real one.
  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: docker build --tag hostwright .
      - run: >-
          docker run --rm --read-only --tmpfs /tmp --cap-drop ALL --network none hostwright
          demo /opt/hostwright/lib/node_modules/hostwright/examples/ironic

# Many machines. Copy this to .github/workflows, put your own build in the first job, and name the repository and
# revision that you take plumbline from. To change the number of shards, change the matrix.
name: plumbline
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build -G Ninja && ninja -C build my-opt
      - uses: actions/upload-artifact@v4
        with:
          name: compiler
          path: build/bin/my-opt

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: compiler
          path: build/bin
      - run: chmod +x build/bin/my-opt
      - uses: actions/cache/restore@v4
        with:
          path: last-green
          key: last-green-${{ github.run_id }}
          restore-keys: last-green-
      - uses: actions/cache/restore@v4
        with:
          path: plumbline-state
          key: plumbline-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: plumbline-state-
      - uses: OWNER/plumbline@main
        with:
          command: fuzz
          target: build/bin/my-opt
          time: 4h
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          last-green: last-green
          state: plumbline-state
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: plumbline-state-${{ matrix.shard }}
          path: plumbline-state
          overwrite: true
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: plumbline-shard-${{ matrix.shard }}
          path: plumbline-shards
          overwrite: true

  report:
    needs: [build, fuzz]
    # The report is how you learn that a shard failed.
    if: always() && needs.build.result == 'success'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: plumbline-shard-*
          path: plumbline-shards
      # States merge by being copied into one folder.
      - uses: actions/download-artifact@v4
        with:
          pattern: plumbline-state-*
          path: plumbline-state
          merge-multiple: true
      # A red night has learned as much as a green one.
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: plumbline-state
          key: plumbline-state-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/download-artifact@v4
        with:
          name: compiler
          path: build/bin
      - run: chmod +x build/bin/my-opt
      # The folder is saved only if the job passes.
      - uses: actions/cache@v4
        with:
          path: last-green
          key: last-green-${{ github.run_id }}
          restore-keys: last-green-
      - uses: OWNER/plumbline@main
        with:
          command: report
          target: build/bin/my-opt
          last-green: last-green
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: plumbline-report
          path: plumbline-report
          overwrite: true

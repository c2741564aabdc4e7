# One machine. Copy this to .github/workflows, put your own build in the second step, and name the repository and
# revision that you take plumbline from.
name: plumbline
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build -G Ninja && ninja -C build my-opt
      # The folder is saved only if the job passes.
      - uses: actions/cache@v4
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
          target: build/bin/my-opt
          time: 1h
          last-green: last-green
          state: plumbline-state
      # A red night has learned as much as a green one.
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: plumbline-state
          key: plumbline-state-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: plumbline-report
          path: plumbline-report

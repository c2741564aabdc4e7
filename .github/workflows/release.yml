# A tag such as v0.2.0 becomes a release, with a wheel and an archive for each processor. Started by hand, this only
# builds and tests them.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          - { arch: x86_64, runner: ubuntu-24.04 }
          - { arch: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    env:
      # It has glibc 2.17. The libraries that the binary carries are linked in it too, and no audit of the wheel sees them.
      IMAGE: quay.io/pypa/manylinux2014_${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.arch }}
          manylinux: "2014"
          container: ${{ env.IMAGE }}
          args: --release --strip --out dist
      - name: Test the wheel on the oldest glibc
        run: docker run --rm -v "$PWD:/src:ro" -e PYTHON=/opt/python/cp312-cp312/bin/python "$IMAGE" /src/.ci/test-wheel /src/dist/"$(ls dist)"
      - name: Test it on a real compiler
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends mlir-19-tools
          .ci/test-wheel dist/*.whl mlir@19
      - run: .ci/archive dist/*.whl release && cp dist/*.whl release
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: release

  publish:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - name: The tag is the version
        run: ls release/plumbline-"${GITHUB_REF_NAME#v}"-*.whl
      # The action reads COMMIT, so that a workflow which names plumbline by its commit gets the binary too.
      - run: cd release && echo "$GITHUB_SHA" >COMMIT && sha256sum -- * >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

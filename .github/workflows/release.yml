# Makes a draft release for a tag such as v0.1.0. A run by hand only builds and tries the files.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  build:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - name: The tag must name the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(packaging/version)"
      - run: |
          apt-get update
          apt-get install --yes --no-install-recommends gcc-mingw-w64-x86-64 python3-venv
          rustup target add aarch64-unknown-linux-gnu x86_64-pc-windows-gnu
      - run: packaging/release files
      - uses: actions/upload-artifact@v4
        with:
          name: files
          path: files

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-latest, archive: x86_64-linux.tar.gz }
          - { runner: ubuntu-24.04-arm, archive: aarch64-linux.tar.gz }
          - { runner: windows-latest, archive: x86_64-windows.zip }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: files
          path: files
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - id: archive
        run: echo "path=$(echo files/*-${{ matrix.archive }})" >>"$GITHUB_OUTPUT"
      - uses: ./
        with:
          archive: ${{ steps.archive.outputs.path }}
      - name: Run a kernel on the registered driver
        run: |
          pip install pyopencl
          python packaging/tests/kernel.py
      - name: Try the wheel
        run: |
          pip install --no-index --find-links files oxcl
          python -c 'import oxcl; oxcl.main()' info
          python packaging/tests/kernel.py

  publish:
    if: github.ref_type == 'tag'
    needs: [checks, try]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: files
          path: files
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" files/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes

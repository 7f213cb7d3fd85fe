# A GitHub Actions workflow that fails a pull request if it makes the benchmark slower.
# Copy it to .github/workflows/, and check-performance to ci/. Then fill in the two lines that are marked.
name: performance
on: pull_request
permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge of the pull request, and the branch that it goes into
      - name: Install Inlay
        run: |
          sudo apt-get update
          sudo apt-get install -y ./ci/inlay_*.deb  # fill in: the package that `make deb` gave on this system
      - name: Compare with the target branch
        run: ci/check-performance HEAD^ ./app benchmark-input.txt >>"$GITHUB_STEP_SUMMARY" # fill in: your benchmark

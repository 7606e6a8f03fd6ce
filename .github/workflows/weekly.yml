# Finds out that a new release has broken a notebook before a student does.
name: Weekly

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest-dependencies:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: uv sync --upgrade
      - name: Pass over the pins of the colab extra, for all that the library needs
        run: uv pip install --upgrade --requirements pyproject.toml
      - run: uv run --no-sync jupyter-book build . -W --keep-going

  colab-versions:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: uv sync --locked
      - run: curl --fail --silent --show-error --retry 3 --remote-name https://raw.githubusercontent.com/googlecolab/backend-info/main/pip-freeze.txt
      - run: uv run python -m publishing versions pip-freeze.txt

  colab-and-binder:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: uv sync --locked
      - run: uv run python -m publishing build
      - run: uv run python -m publishing colab
      - run: uv run python -m publishing binder
      - run: uv run python -m publishing computer
      - run: uv run python -m publishing installs

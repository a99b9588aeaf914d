# The hooks use the tools of the test environment, so they agree with CI.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv-test/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv-test/bin/ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv-test/bin/mypy
        language: system
        files: ^segviewer/.*\.py$
        pass_filenames: false
      - id: import-linter
        name: import contracts
        entry: .venv-test/bin/lint-imports
        language: system
        files: ^segviewer/.*\.py$
        pass_filenames: false

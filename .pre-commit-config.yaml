repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy, import-linter and clang-format
        entry: python3 ci/bootstrap.py -s lint
        language: system
        pass_filenames: false
        types_or: [python, pyi, c, c++, toml]

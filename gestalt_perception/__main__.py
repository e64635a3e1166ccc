"""`python -m gestalt_perception` is the `gestalt` command."""

from gestalt_perception.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

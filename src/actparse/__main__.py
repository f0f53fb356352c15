"""Lets `python -m actparse` run the command line."""

from actparse.cli import main

if __name__ == "__main__":
    main()

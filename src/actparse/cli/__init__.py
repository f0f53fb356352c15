"""The command line. Each command is a module that imports the library only when it runs."""

from actparse.cli.app import main

__all__ = ["main"]

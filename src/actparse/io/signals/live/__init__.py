"""Rows that come one at a time, from a pipe or from messages. Nothing here looks ahead."""

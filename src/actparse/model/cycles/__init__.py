"""Dividing steps into the cycles of a task, and judging each."""

"""Signals together with their labels: finding, reading, checking and converting them."""

"""Forecasts: what will happen after the latest frame, and when."""

from actparse.inference.forecast.forecast import Forecast

__all__ = ["Forecast"]

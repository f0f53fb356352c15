"""Telling a robot when to act, from forecasts of what the worker will do."""

from actparse.assist.assistant import Assistant
from actparse.assist.cell import Cell, Move
from actparse.assist.policies import ByForecast, ByTimetable, OnDemand
from actparse.assist.replays import Policy, Replay, Situation, replay
from actparse.assist.scheduler import Scheduler
from actparse.assist.timing import best_time, linear_cost

__all__ = [
    "Assistant",
    "ByForecast",
    "ByTimetable",
    "Cell",
    "Move",
    "OnDemand",
    "Policy",
    "Replay",
    "Scheduler",
    "Situation",
    "best_time",
    "linear_cost",
    "replay",
]

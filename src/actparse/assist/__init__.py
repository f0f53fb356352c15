"""Telling a robot when to act, from forecasts of what the worker will do."""

from actparse.assist.assistant import Assistant
from actparse.assist.cell import Cell, Move
from actparse.assist.moment import best_time, linear_cost
from actparse.assist.policies import ByForecast, ByTimetable, OnDemand
from actparse.assist.replays import Policy, Replay, Situation, replay
from actparse.assist.scheduler import Scheduler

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

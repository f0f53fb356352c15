"""Time studies: tables of cycles, steps and deviations, as data frames or a workbook."""

from actparse.study.observation import Observation, observe
from actparse.study.tables import Study

__all__ = ["Observation", "Study", "observe"]

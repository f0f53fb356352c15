"""What FOSAPT and its changepoint baseline share: sub-classifiers, a task network and a search.

Sections, equations and line numbers are those of the FOSAPT paper (Iqbal, Li, Fourie, Hayes and
Shah). Its "activity" is an action here. An action's course is cut into B equal *bins*, and each bin
has a *sub-classifier* that says how well a frame fits that part of the action.
"""

"""Exact inference in a hidden semi-Markov model whose states are the arcs of a grammar's graph.

`parser` and `parse` serve whole recordings, `online` serves streams, and `forecast` what comes
next. `facts` narrows a parse to what is known. All run on one `network`, through the one
recurrence in `_kernels`.
"""

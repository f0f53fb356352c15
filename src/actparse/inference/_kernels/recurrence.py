"""The semi-Markov forward recurrence: a pass's state and a block of frames in, node weights out.

An arc's exit is its past entries convolved with its duration. When a tile begins, all finished
tiles are convolved at once, as plain numbers, into `due`. When a strip of the tile begins, the
strip before adds its share, and `near` takes over what is due in it. Each frame then adds to `near`
alone, for many arcs at once. A result too small to trust is computed again from logs. With `best`,
sums become maxima, and `due` and `near` hold logs.

A twin's exit weighs its arc going on. That is what is due later in the strip, and what lasts
beyond it, which two more rows of `near` keep.

Numba checks only a kernel's own file for changes, so its pieces stay in this file.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.inference._kernels import _simd as simd
from actparse.inference._kernels._simd import LOG_FLUSH, WIDTH, Lanes, item, load, store
from actparse.inference._kernels.arrays import (
    STRIP,
    DurationTables,
    GraphArrays,
    KernelScores,
    PassState,
)
from actparse.jit import bare_kernel, inlined

NEVER = -np.inf
# Terms this many nats below a sum are below its rounding error.
NEGLIGIBLE = 38.0
# Entries may exceed the scale by HEADROOM nats. Flushed terms are then under 1e-106, so a result
# above TRUSTED has all its digits.
HEADROOM = 100.0
TRUSTED, LARGEST = 1e-85, 1e290
# Adding a larger score to the running total would cost later entries their digits.
LARGE_SCORE = 1e4
_PAST_STRIP, _PAST_TILE = STRIP, STRIP + 1
_STRIPS = tuple(range(0, WIDTH, STRIP))


@inlined
def observed(score: float) -> float:
    """An unobserved score counts as 0."""
    return score if score == score else 0.0


@inlined
def _combine(first: float, second: float, best: bool) -> float:
    high, low = max(first, second), min(first, second)
    if best or not low > high - NEGLIGIBLE:
        return high
    return high + math.log(1.0 + math.exp(low - high))


@inlined
def _absorb(
    peak: float, total: float, level: float, terms: Lanes, best: bool
) -> tuple[float, float]:
    """Add `exp(level + terms)` to the sum `total * exp(peak)`."""
    largest = simd.largest(terms)
    top = level + largest
    if best or not top > peak - NEGLIGIBLE:
        return max(peak, top), total
    part = simd.total(simd.exp(terms - largest))
    if top > peak:
        return top, total * math.exp(peak - top) + part
    return peak, total + part * math.exp(top - peak)


@inlined
def _owner(graph: GraphArrays, arc: int) -> int:
    """The arc that remembers the entries of `arc`."""
    return arc if arc < graph.owners else arc - graph.owners


@inlined
def _has_twins(graph: GraphArrays) -> bool:
    return len(graph.entry) > graph.owners


@inlined
def _twin_zero(graph: GraphArrays, tables: DurationTables, arc: int) -> Any:
    """Where the table of the arc's twin lies, or without twins its own."""
    return tables.zero[graph.table[arc + len(graph.entry) - graph.owners]]


@inlined
def _ring_place(graph: GraphArrays, arc: int, tiles: int, tile: int, age: int) -> int:
    return (graph.first_level[arc] + (tile - 1 - age) % tiles) * WIDTH


@inlined
def _finish_tile(
    graph: GraphArrays, tables: DurationTables, state: PassState, arc: int, tile: int, best: bool
) -> None:
    """Move the oldest tile into the tail, and the recent entries into its place."""
    table, first = graph.table[arc], graph.first_level[arc]
    tiles, levels, running = tables.tiles[table], state.levels, state.running[arc]
    place = _ring_place(graph, arc, tiles, tile, 0)
    tail = NEVER
    if tables.log_decay[table] > NEVER:
        at = tables.zero[table] + tiles * WIDTH + 2
        terms = load(state.entry_logs, place) + (load(tables.logs, at) - tables.logs[at])
        tail = levels[first + tiles] + WIDTH * tables.log_decay[table]
        tail, total = _absorb(tail, 1.0, levels[first + tiles - 1], terms, best)
        tail += math.log(total)
    levels[first + tiles] = tail + running
    for age in range(tiles - 1, 0, -1):
        levels[first + age] = levels[first + age - 1] + running

    recent = load(state.recent, arc * WIDTH)
    level = simd.largest(recent)
    levels[first] = level + running
    if level > NEVER:
        store(state.entry_logs, place, recent - level)
        if not best:
            store(state.entry_weights, place, simd.exp(recent - level))
    store(state.recent, arc * WIDTH, NEVER)
    state.running[arc] = 0.0


@inlined
def _convolve_tile(entries: Floats, place: int, table: Floats, at: int) -> Lanes:
    """Windows of the table that lie a strip apart share most of their registers."""
    sums = simd.filled(0.0)
    for back in range(STRIP):
        for first in _STRIPS:
            sums = sums + load(table, at + back + first) * item(entries, place + back + first)
    return sums


@inlined
def _best_of_strips(entries: Floats, place: int, table: Floats, at: int, strips: Any) -> Lanes:
    peaks = simd.filled(NEVER)
    for back in range(STRIP):
        for first in strips:
            terms = load(table, at + back + first) + item(entries, place + back + first)
            peaks = simd.larger(terms, peaks)
    return peaks


@inlined
def _floor(levels: Floats, lower: Floats, best: bool) -> float:
    """A tile whose bound is under this cannot count."""
    floor = NEVER
    for age in range(len(levels)):
        floor = max(floor, levels[age] + lower[age])
    return floor - (1e-9 * (1.0 + abs(floor)) if best else NEGLIGIBLE + 1e-9 * abs(floor))


@inlined
def _begin_tile(
    graph: GraphArrays, tables: DurationTables, state: PassState, arc: int, tile: int, best: bool
) -> None:
    """Set `due` from the finished tiles, leaving out those whose bound shows they cannot count."""
    table = graph.table[arc]
    tiles, zero = tables.tiles[table], tables.zero[table]
    first, twins = np.int64(graph.first_level[arc]), _has_twins(graph)
    levels, twin_zero = state.levels[first : first + tiles + 1], _twin_zero(graph, tables, arc)
    upper, twin_upper = tables.upper[zero // WIDTH :], tables.upper[twin_zero // WIDTH :]
    floor = _floor(levels, tables.lower[zero // WIDTH :], best)
    twin_floor = _floor(levels, tables.lower[twin_zero // WIDTH :], best) if twins else np.inf
    scale, youngest, oldest, lasting = NEVER, tiles + 1, -1, simd.filled(0.0)
    for age in range(tiles + 1):
        if levels[age] + upper[age] > floor or levels[age] + twin_upper[age] > twin_floor:
            scale, youngest, oldest = max(scale, levels[age]), min(youngest, age), age
    state.in_reach[arc, 0], state.in_reach[arc, 1] = youngest, oldest + 1
    state.scale[arc] = scale

    store(state.due, arc * WIDTH, NEVER if best else 0.0)
    for age in range(youngest, oldest + 1):
        if not (levels[age] + upper[age] > floor or levels[age] + twin_upper[age] > twin_floor):
            continue
        at, place = zero + age * WIDTH + 2, _ring_place(graph, arc, tiles, tile, age)
        if best:
            part = load(tables.logs, at)
            if age < tiles:
                part = _best_of_strips(state.entry_logs, place, tables.logs, at, _STRIPS)
            due = simd.larger(part + levels[age], load(state.due, arc * WIDTH))
            floor = max(floor, simd.smallest(due))
            store(state.due, arc * WIDTH, due)
        elif levels[age] - scale > LOG_FLUSH:
            part = load(tables.weights, at)
            if age < tiles:
                part = _convolve_tile(state.entry_weights, place, tables.weights, at)
            weight = math.exp(levels[age] - scale)
            store(state.due, arc * WIDTH, load(state.due, arc * WIDTH) + part * weight)
            longest = at - zero + twin_zero + WIDTH - 1
            if twins and age < tiles:
                entries = load(state.entry_weights, place)
                lasting = lasting + entries * load(tables.weights, longest) * weight
            elif twins:
                lasting = lasting + tables.weights[longest] * weight / WIDTH
    if twins:
        state.near[_PAST_TILE, arc] = simd.total(lasting)


@inlined
def _begin_strip(
    graph: GraphArrays,
    tables: DurationTables,
    state: PassState,
    arc: int,
    position: int,
    best: bool,
) -> None:
    if position:
        due, at = load(state.due, arc * WIDTH), tables.zero[graph.table[arc]] + 2 - position
        if best:
            newest = (arc + 1) * WIDTH - position
            due = simd.larger(_best_of_strips(state.recent, newest, tables.logs, at, (0,)), due)
        else:
            for back in range(STRIP):
                due = due + load(tables.weights, at + back) * state.fresh[STRIP - 1 - back, arc]
        store(state.due, arc * WIDTH, due)
    for step in range(STRIP):
        state.near[step, arc] = state.due[arc, np.uint64(position + step)]
    if _has_twins(graph):
        lasting = state.near[_PAST_TILE, arc]
        longest = _twin_zero(graph, tables, arc) + WIDTH + 1 - position
        for back in range(STRIP if position else 0):
            lasting += (
                tables.weights[np.uint64(longest + back)] * state.fresh[STRIP - 1 - back, arc]
            )
        state.near[_PAST_TILE, arc] = lasting
        for later in range(position + STRIP, WIDTH):
            lasting += state.due[arc, np.uint64(later)]
        state.near[_PAST_STRIP, arc] = lasting


@inlined
def _exit_from_logs(
    graph: GraphArrays,
    tables: DurationTables,
    state: PassState,
    arc: int,
    frame: int,
    ages: tuple[int, int],
    band: Floats,
    band_zero: int,
    best: bool,
) -> float:
    """The weight of leaving after `frame`, term by term. `band_zero` is -1 with no intervals."""
    table, owner = graph.table[arc], _owner(graph, arc)
    first, tiles, zero = graph.first_level[owner], tables.tiles[table], tables.zero[table]
    tile, shortest = frame // WIDTH, frame % WIDTH + 2 - WIDTH
    terms = load(state.recent, owner * WIDTH) + load(tables.logs, zero + shortest)
    if band_zero >= 0:
        terms = terms + load(band, band_zero + shortest)
    peak, total = _absorb(NEVER, 1.0, 0.0, terms, best)
    for age in range(ages[0], ages[1]):
        level, length = state.levels[first + age], shortest + (age + 1) * WIDTH
        bound = level + tables.upper[zero // WIDTH + age]
        if bound == NEVER or (band_zero < 0 and bound < peak - NEGLIGIBLE):
            continue
        if age == tiles:
            tail = level + tables.logs[zero + length]
            return _combine(peak + math.log(total), tail, best)
        place = _ring_place(graph, owner, tiles, tile, age)
        terms = load(state.entry_logs, place) + load(tables.logs, zero + length)
        if band_zero >= 0:
            terms = terms + load(band, band_zero + length)
        peak, total = _absorb(peak, total, level, terms, best)
    return peak + math.log(total)


@inlined
def _above_scale(state: PassState, arc: int, entry: float) -> float:
    """A new entry less the arc's scale, which rises to it if it must."""
    gap: float = entry - state.scale[arc]
    if not gap > HEADROOM:
        return gap
    shrink = math.exp(-gap) if -gap > LOG_FLUSH else 0.0
    store(state.due, arc * WIDTH, load(state.due, arc * WIDTH) * shrink)
    for step in range(STRIP):
        state.fresh[step, arc] *= shrink
    for row in range(len(state.near)):
        state.near[row, arc] *= shrink
    state.scale[arc] = entry
    return 0.0


@inlined
def _add_to_all_entries(
    graph: GraphArrays, state: PassState, arc: int, score: float, best: bool
) -> None:
    for level in range(graph.first_level[arc], graph.first_level[arc + 1]):
        state.levels[level] += score
    store(state.recent, arc * WIDTH, load(state.recent, arc * WIDTH) + score)
    state.scale[arc] += score
    if best:
        store(state.due, arc * WIDTH, load(state.due, arc * WIDTH) + score)
        for step in range(STRIP):
            state.near[step, arc] += score


@inlined
def _gather_logs(graph: GraphArrays, nodes: Floats, first: Any, last: Any, best: bool) -> float:
    peak, winner = NEVER, first
    if best:
        for link in range(first, last):
            peak = max(peak, nodes[graph.source[link]] + graph.link_logs[link])
        return peak
    for link in range(first, last):
        term = nodes[graph.source[link]] + graph.link_logs[link]
        if term > peak:
            peak, winner = term, link
    total = 1.0
    for link in range(first, last):
        gap = nodes[graph.source[link]] + graph.link_logs[link] - peak
        if link != winner and gap > -NEGLIGIBLE:
            total += math.exp(gap)
    return peak + math.log(total) if total > 1.0 else peak


@inlined
def _best_of_row(graph: GraphArrays, nodes: Floats, index: int) -> float:
    """Nodes in the run that are not sources may hold anything: NaN is never the larger."""
    shift, peaks = graph.dense[index, 0] - graph.dense[index, 1], simd.filled(NEVER)
    for at in range(graph.dense[index, 1], graph.dense[index, 2], WIDTH):
        peaks = simd.larger(load(nodes, at + shift) + load(graph.dense_logs, at), peaks)
    return simd.largest(peaks)


@inlined
def _gather(graph: GraphArrays, weights: Floats, index: int) -> float:
    """The links into a node, as plain numbers."""
    first, last = np.uint64(graph.first_link[index]), np.uint64(graph.first_link[index + 1])
    if 0 < last - first <= 2:
        second = last - np.uint64(1)
        other = weights[graph.source[second]] * graph.link_weights[second]
        total: float = weights[graph.source[first]] * graph.link_weights[first]
        return total + (other if second > first else 0.0)
    if graph.dense[index, 2]:
        shift, sums = graph.dense[index, 0] - graph.dense[index, 1], simd.filled(0.0)
        for at in range(graph.dense[index, 1], graph.dense[index, 2], WIDTH):
            sums = sums + load(weights, at + shift) * load(graph.dense_weights, at)
        return simd.total(sums)
    total = 0.0
    for link in range(first, last):
        total += weights[graph.source[link]] * graph.link_weights[link]
    return total


@bare_kernel
def follow_links(graph: GraphArrays, nodes: Floats, scratch: Floats, best: bool) -> None:
    """Fill `nodes` from its start and exits. `scratch` is a `PassState`'s."""
    weights, totals, logs, scale = scratch[0], scratch[1], scratch[2], NEVER
    if not best:
        for index, node in enumerate(graph.feeders):
            totals[index] = nodes[node]
            scale = max(scale, nodes[node])
        simd.exp_all(totals, len(graph.feeders), scale)
        for index, node in enumerate(graph.feeders):
            weights[node] = totals[index]
        for index, node in enumerate(graph.targets):
            weights[node] = totals[index] = _gather(graph, weights, index)
        simd.log_all(totals, len(graph.targets), logs)
    for index, node in enumerate(graph.targets):
        first, last = np.uint64(graph.first_link[index]), np.uint64(graph.first_link[index + 1])
        if last - first == 1:
            nodes[node] = nodes[graph.source[first]] + graph.link_logs[first]
        elif not best and TRUSTED < totals[index] < LARGEST:
            nodes[node] = scale + logs[index]
        elif best and graph.dense[index, 2]:
            nodes[node] = _best_of_row(graph, nodes, index)
        else:
            nodes[node] = _gather_logs(graph, nodes, first, last, best)


@inlined
def _enter_arcs(
    graph: GraphArrays,
    state: PassState,
    scores: KernelScores,
    index: int,
    before: Floats,
    best: bool,
) -> None:
    """Enter each arc from the node weights `before` the block's frame `index`, and score it."""
    newest = np.uint64(WIDTH - 1 - (state.frame[0] + index) % WIDTH)
    frames, starts, entries = scores.frames[index], scores.starts[index], state.scratch[1]
    store(entries, graph.owners, NEVER)
    for arc in range(graph.owners):
        column = scores.column[graph.table[arc]]
        entry = before[graph.entry[arc]] + observed(starts[column]) - state.running[arc]
        state.recent[arc, newest] = entry
        entries[arc] = entry if best else _above_scale(state, arc, entry)
        score = observed(frames[column])
        if abs(score) < LARGE_SCORE:
            state.running[arc] += score
        else:
            _add_to_all_entries(graph, state, arc, score, best)
            entries[arc] += score if best else 0.0


@inlined
def _add_to_strip(graph: GraphArrays, state: PassState, step: int, best: bool) -> None:
    """Add what the new entries give the rest of this strip, and take the log of what is due now."""
    near, entries, logs, row = state.near, state.scratch[1], state.scratch[2], state.near.shape[1]
    for first in range(0, graph.owners, WIDTH):
        entered, now = load(entries, first), step * row + first
        if best:
            for ahead in range(0, (STRIP - step) * row, row):
                leaving = load(graph.short_logs, first + ahead) + entered
                store(near, now + ahead, simd.larger(leaving, load(near, now + ahead)))
            continue
        entered = simd.exp(entered)
        store(state.fresh, now, entered)
        for ahead in range(0, (STRIP - step) * row, row):
            leaving = load(graph.short_weights, first + ahead) * entered
            store(near, now + ahead, load(near, now + ahead) + leaving)
        store(logs, first, simd.log(load(near, now)))
        if _has_twins(graph):
            going = load(graph.short_weights, (2 * STRIP - 1 - step) * row + first) * entered
            going = going + load(near, _PAST_STRIP * row + first)
            store(near, _PAST_STRIP * row + first, going)
            for ahead in range(row, (STRIP - step) * row, row):
                going = going + load(near, now + ahead)
            store(state.scratch[3], first, going)
            store(state.scratch[4], first, simd.log(going))


@inlined
def _exit_arcs(
    graph: GraphArrays,
    tables: DurationTables,
    state: PassState,
    scores: KernelScores,
    index: int,
    after: Floats,
    best: bool,
) -> None:
    """Give `after` the weight of leaving each arc with the block's frame `index`."""
    frame, ends = state.frame[0] + index, scores.ends[index]
    slots, band_width = scores.band.shape[1], scores.band.shape[2]
    for first in range(0, len(graph.entry), max(graph.owners, 1)):
        dues = state.scratch[3] if first else state.near[frame % STRIP]
        logs = state.scratch[4] if first else state.scratch[2]
        for owner in range(graph.owners):
            arc = np.uint64(first + owner)
            table = graph.table[arc]
            slot, due, scale = scores.slot[table], dues[owner], state.scale[owner]
            if slot < 0 and best:
                leaving = due
            elif slot < 0 and (due > TRUSTED or scale == NEVER):
                leaving = scale + logs[owner] if scale > NEVER else NEVER
            else:
                ages, band_zero = (state.in_reach[owner, 0], state.in_reach[owner, 1]), -1
                if slot >= 0:
                    ages = (0, tables.tiles[table] + 1)
                    band_zero = (index * slots + slot) * band_width + WIDTH
                leaving = _exit_from_logs(
                    graph, tables, state, first + owner, frame, ages, scores.band, band_zero, best
                )
            ending = observed(ends[scores.column[table]])
            after[graph.exit[arc]] = leaving + state.running[owner] + ending


@bare_kernel
def advance(
    graph: GraphArrays,
    tables: DurationTables,
    state: PassState,
    scores: KernelScores,
    begins: Floats,
    rows: Floats,
    best: bool,
) -> None:
    """Take n frames. `rows` is (n + 1, nodes); it receives the node weights at each boundary.

    `begins` is (n,): the log weight of the task beginning after each frame.
    """
    for node in range(len(state.nodes)):
        rows[0, node] = state.nodes[node]
    for index in range(len(begins)):
        frame = state.frame[0] + index
        tile, position = frame // WIDTH, frame % WIDTH
        before, after = rows[index], rows[index + 1]
        if position == 0:
            for arc in range(graph.owners):
                _finish_tile(graph, tables, state, arc, tile, best)
                if scores.slot[graph.table[arc]] < 0 or _has_twins(graph):
                    _begin_tile(graph, tables, state, arc, tile, best)
        if position % STRIP == 0:
            for arc in range(graph.owners):
                _begin_strip(graph, tables, state, arc, position, best)
        _enter_arcs(graph, state, scores, index, before, best)
        _add_to_strip(graph, state, position % STRIP, best)
        _exit_arcs(graph, tables, state, scores, index, after, best)
        after[graph.start] = begins[index]
        follow_links(graph, after, state.scratch, best)
    for node in range(len(state.nodes)):
        state.nodes[node] = rows[len(begins), node]
    state.frame[0] += len(begins)


@bare_kernel
def weigh_entries(
    graph: GraphArrays,
    by_length: DurationTables,
    state: PassState,
    arcs: Ints,
    out: Floats,
    best: bool,
) -> None:
    """For each of `arcs`, the log of its entries weighed by how long ago they were."""
    last = state.frame[0] - 1
    for index, arc in enumerate(arcs):
        ages = (0, by_length.tiles[graph.table[arc]] + 1)
        weight = _exit_from_logs(graph, by_length, state, arc, last, ages, out, -1, best)
        out[index] = weight + state.running[arc]


@bare_kernel
def list_entries(
    graph: GraphArrays, tables: DurationTables, state: PassState, arc: int, out: Floats
) -> None:
    """`out[d]` gets the log weight of having entered d frames ago. Its last one is the tail."""
    last, first = state.frame[0] - 1, graph.first_level[arc]
    tiles, running = tables.tiles[graph.table[arc]], state.running[arc]
    shortest = last % WIDTH + 2 - WIDTH
    for back in range(1 - shortest, WIDTH):
        out[shortest + back] = state.recent[arc, back] + running
    for age in range(tiles):
        logs = load(state.entry_logs, _ring_place(graph, arc, tiles, last // WIDTH, age))
        store(out, shortest + (age + 1) * WIDTH, logs + (state.levels[first + age] + running))
    out[shortest + (tiles + 1) * WIDTH] = state.levels[first + tiles] + running

"""The edge step: a maximum-weight b-matching, by Edmonds' blossom algorithm.

The b-matching becomes a plain matching by a standard gadget. Each node has b *slots*. Each edge
has two *ends*, joined to each other and to the slots of their own nodes, all with the edge's
weight. Matching both ends to slots, rather than to each other, gains that weight once more.

One alternating tree grows at a time, from an unmatched slot. As the clock `now` runs, the duals
of its outer vertices fall and those of its inner vertices rise; a heap tells when an arc becomes
tight. No step tests for equality, so rounding cannot stall it. Only a blossom's base has a true
`mate`: the matching inside is worked out when the blossom is dissolved.
"""

import heapq

import numpy as np

from fastgm.kernels.compile import kernel

# A label is also the rate at which a vertex's dual changes.
_OUTER, _FREE, _INNER = np.int64(-1), np.int64(0), np.int64(1)

_INTEGER_FIELDS = (
    "node",  # of a slot or an end
    "twin",  # an end's other end
    "first_arc",  # a vertex is joined to its twin, and to the vertices in this range
    "stop_arc",
    "mate",
    "top",  # a shortcut towards the outermost blossom around a part; see `_top`
    "label",
    "base_vertex",
    "entered_at",  # the arc by which the tree reached an inner part
    "entered_from",
    "child",  # any one child of a blossom, or -1 for a vertex
    "parent",
    "next",  # the next child around the parent's cycle, and the arc to it
    "link_from",
    "link_to",
    "on_path",
)
# A part is a vertex or a blossom. `dual` is its dual extrapolated back to time 0.
_PART = np.dtype(
    (np.record, [("dual", "f8"), ("weight", "f8"), *((name, "i8") for name in _INTEGER_FIELDS)])
)


@kernel(allocates=True)
def best_edges(gains: np.ndarray, labels: np.ndarray, max_degree: int) -> np.ndarray:
    """The heaviest edges with at most `max_degree` at a node, as sorted pairs i < j.

    Pair i, j weighs ``gains[i, labels[i], j, labels[j]]``, which is symmetric and 0 for i = j.
    """
    n_slots = len(labels) * max_degree
    parts, n_vertices = _gadget(gains, labels, max_degree)
    unused = list(range(n_vertices, len(parts)))
    for slot in range(n_slots):
        if parts[slot].top == slot and parts[slot].mate < 0 and parts[slot].dual > 0:
            _grow_tree(parts, slot, unused)
    for slot in range(n_slots):
        around = [parts[slot].parent]
        while around[-1] >= 0:
            around.append(parts[around[-1]].parent)
        for place in range(len(around) - 2, -1, -1):
            _dissolve(parts, around[place])

    edges, n_edges = np.empty((n_slots // 2, 2), np.int64), 0
    for index in range(n_slots, n_vertices):
        end, twin = parts[index], parts[parts[index].twin]
        if end.node < twin.node and 0 <= end.mate < n_slots and 0 <= twin.mate < n_slots:
            edges[n_edges, 0], edges[n_edges, 1] = end.node, twin.node
            n_edges += 1
    return edges[:n_edges]


@kernel(allocates=True, inner=True)
def _gadget(gains: np.ndarray, labels: np.ndarray, max_degree: int) -> tuple[np.ndarray, int]:
    """Slots, then ends by node, then room for blossoms. Ends start matched to their twins."""
    n_nodes = len(labels)
    n_vertices = n_nodes * max_degree
    first_end, price = np.empty(n_nodes, np.int64), np.zeros(n_nodes)
    for i in range(n_nodes):
        first_end[i] = n_vertices
        for j in range(n_nodes):
            n_vertices += gains[i, labels[i], j, labels[j]] > 0
            price[i] = max(price[i], gains[i, labels[i], j, labels[j]] / 2)
    # Slots start with the lowest duals that still cover every edge between them.
    for i in range(n_nodes):
        price[i] = 0.0
        for j in range(n_nodes):
            price[i] = max(price[i], gains[i, labels[i], j, labels[j]] - price[j])
    parts = np.empty(n_vertices + n_vertices // 2, _PART)
    for index in range(len(parts)):
        part = parts[index]
        part.dual = part.weight = 0.0
        part.top = part.base_vertex = index
        part.twin = part.mate = part.child = part.parent = -1
        part.label, part.on_path = _FREE, False

    index = n_nodes * max_degree
    for i in range(n_nodes):
        start = index
        for j in range(n_nodes):
            weight = gains[i, labels[i], j, labels[j]]
            if weight > 0:
                end = parts[index]
                end.node, end.weight = i, weight
                end.dual = weight * (price[j] / (price[i] + price[j]))
                end.first_arc, end.stop_arc = i * max_degree, (i + 1) * max_degree
                end.twin = end.mate = first_end[j]
                first_end[j] += 1
                index += 1
        for slot in range(i * max_degree, (i + 1) * max_degree):
            parts[slot].first_arc, parts[slot].stop_arc = start, index
            parts[slot].dual = price[i]
    return parts, n_vertices


@kernel(allocates=True, inner=True)
def _grow_tree(parts: np.ndarray, root: int, unused: list[int]) -> None:
    """Grow until a path reaches an unmatched vertex or one whose dual is 0, and flip that path."""
    changed = [root]
    parts[root].label = _OUTER
    now, n_scanned = 0.0, 0
    rounding = 1e-14 * parts[root].dual
    # An event is (time, outer vertex, neighbour), or (time, part, -1) for a dual that reaches 0.
    last = (np.inf, root, -1)
    events = [last]
    while True:
        while n_scanned < len(changed):
            last = _schedule(parts, changed[n_scanned], events, last)
            n_scanned += 1
        time, here, there = heapq.heappop(events)
        if max(now, time) >= last[0] - rounding:
            break
        if time != _due(parts, here, there):
            continue
        now = max(now, time)
        if there < 0:
            _expand(parts, here, now, changed)
            unused.append(here)
        elif parts[there].label == _OUTER:
            _shrink(parts, here, there, unused.pop(), now, changed)
        else:
            inner = _top(parts, there)
            parts[inner].entered_from, parts[inner].entered_at = here, there
            _relabel(parts, inner, _INNER, now, changed)
            _relabel(parts, _top(parts, _mate(parts, there)), _OUTER, now, changed)
    _flip_path(parts, last[1], last[2])
    for index in changed:
        _set_label(parts, index, _FREE, max(now, last[0]))


@kernel(allocates=True, inner=True)
def _schedule(
    parts: np.ndarray,
    index: int,
    events: list[tuple[float, int, int]],
    last: tuple[float, int, int],
) -> tuple[float, int, int]:
    """Queue the events of a newly labelled part. Returns the first event that ends the tree."""
    part = parts[index]
    if part.child >= 0:
        if part.label == _INNER:
            heapq.heappush(events, (part.dual, index, -1))
    elif part.label != _INNER:
        if part.label == _OUTER and part.dual < last[0]:
            last = (part.dual, index, -1)
        for arc in range(part.first_arc, part.stop_arc + (part.twin >= 0)):
            other = arc if arc < part.stop_arc else part.twin
            here, there = (index, other) if part.label == _OUTER else (other, index)
            time = _due(parts, here, there)
            if time >= last[0]:
                continue
            if parts[there].label == _FREE and _mate(parts, there) < 0:
                last = (time, here, there)
            else:
                heapq.heappush(events, (time, here, there))
    return last


@kernel(inner=True)
def _due(parts: np.ndarray, here: int, there: int) -> float:
    """When an event happens under the present labels; infinity if it does not."""
    first = parts[here]
    if there < 0:
        return first.dual if first.label == _INNER else np.inf
    second = parts[there]
    if first.label != _OUTER or second.label == _INNER:
        return np.inf
    slack = first.dual + second.dual - max(first.weight, second.weight)
    if second.label == _FREE:
        return slack
    return np.inf if _top(parts, here) == _top(parts, there) else slack / 2


@kernel(allocates=True, inner=True)
def _shrink(
    parts: np.ndarray, here: int, there: int, blossom: int, now: float, changed: list[int]
) -> None:
    """Make a blossom of the odd cycle that an arc between two outer vertices closes."""
    _mark_path(parts, _top(parts, here), True)
    joint = _top(parts, there)
    while not parts[joint].on_path:
        joint = _top(parts, _arc_up(parts, joint)[1])
    _mark_path(parts, _top(parts, here), False)

    _link(parts, blossom, here, there)
    for start in (here, there):
        child = _top(parts, start)
        while child != joint:
            below, above = _arc_up(parts, child)
            child = _top(parts, above)
            source, target = (above, below) if start == here else (below, above)
            _link(parts, blossom, source, target)
    parts[blossom].child, parts[blossom].base_vertex = joint, parts[joint].base_vertex
    parts[blossom].top, parts[blossom].dual = blossom, 0.0
    _set_label(parts, blossom, _OUTER, now)
    changed.append(blossom)
    child = joint
    while parts[child].top != blossom:
        if parts[child].label == _INNER:
            _relabel(parts, child, _OUTER, now, changed)
        if parts[child].child >= 0:
            _set_label(parts, child, _FREE, now)
        parts[child].top, child = blossom, parts[child].next


@kernel(allocates=True, inner=True)
def _expand(parts: np.ndarray, blossom: int, now: float, changed: list[int]) -> None:
    """Replace an inner blossom in the tree by the even path from its entry to its base."""
    entry = _ancestor_below(parts, parts[blossom].entered_at, blossom)
    parts[blossom].label = _FREE
    previous = child = first = _dissolve(parts, blossom)
    entry_place = size = 0
    while size == 0 or child != first:
        entry_place = size if child == entry else entry_place
        previous, child, size = child, parts[child].next, size + 1
    forward = entry_place % 2 == 1
    for place in range(size):
        part, before = parts[child], parts[previous]
        label = _FREE
        if place == 0 or (place >= entry_place if forward else place <= entry_place):
            label = _INNER if place == 0 or place % 2 == entry_place % 2 else _OUTER
        if child == entry:
            part.entered_at = parts[blossom].entered_at
            part.entered_from = parts[blossom].entered_from
        elif forward:
            part.entered_at, part.entered_from = before.link_to, before.link_from
        else:
            part.entered_at, part.entered_from = part.link_from, part.link_to
        _relabel(parts, child, label, now, changed)
        previous, child = child, part.next


@kernel(inner=True)
def _dissolve(parts: np.ndarray, blossom: int) -> int:
    """Release an outermost blossom's children, matched in pairs. Returns the one with the base."""
    first = _ancestor_below(parts, parts[blossom].base_vertex, blossom)
    parts[first].base_vertex, parts[first].parent = parts[blossom].base_vertex, -1
    child = parts[first].next
    while child != first:
        one, other = parts[child], parts[parts[child].next]
        one.base_vertex, other.base_vertex = one.link_from, one.link_to
        parts[one.base_vertex].mate, parts[other.base_vertex].mate = (
            other.base_vertex,
            one.base_vertex,
        )
        one.parent = other.parent = -1
        child = other.next
    return first


@kernel(inner=True)
def _flip_path(parts: np.ndarray, here: int, there: int) -> None:
    """Match an outer vertex to `there`, or to nothing, and rematch the path back to the root."""
    while True:
        if there >= 0:
            parts[_top(parts, there)].base_vertex, parts[there].mate = there, here
        former = _mate(parts, here)
        parts[_top(parts, here)].base_vertex, parts[here].mate = here, there
        if former < 0:
            return
        there, here = _arc_up(parts, _top(parts, former))


@kernel(allocates=True, inner=True)
def _relabel(parts: np.ndarray, top: int, label: int, now: float, changed: list[int]) -> None:
    """Label an outermost part and the vertices in it; the blossoms inside come to rest."""
    index = top
    while True:
        part = parts[index]
        wanted = label if index == top or part.child < 0 else _FREE
        if part.label != wanted:
            _set_label(parts, index, wanted, now)
            changed.append(index)
        part.top = top
        if part.child >= 0:
            index = part.child
            continue
        while index != top and parts[index].next == parts[parts[index].parent].child:
            index = parts[index].parent
        if index == top:
            return
        index = parts[index].next


@kernel(inner=True)
def _set_label(parts: np.ndarray, index: int, label: int, now: float) -> None:
    """Change a dual's rate but not its present value. A blossom's moves against its vertices'."""
    part = parts[index]
    part.dual += (part.label - label) * (now if part.child < 0 else -now)
    part.label = label


@kernel(inner=True)
def _link(parts: np.ndarray, blossom: int, source: int, target: int) -> None:
    part = parts[_top(parts, source)]
    part.parent, part.next = blossom, _top(parts, target)
    part.link_from, part.link_to = source, target


@kernel(inner=True)
def _arc_up(parts: np.ndarray, top: int) -> tuple[int, int]:
    """The arc from a part towards the root, whose own arc leads to -1."""
    part = parts[top]
    if part.label == _INNER:
        return part.entered_at, part.entered_from
    return part.base_vertex, parts[part.base_vertex].mate


@kernel(inner=True)
def _mark_path(parts: np.ndarray, top: int, mark: bool) -> None:
    while True:
        parts[top].on_path = mark
        above = _arc_up(parts, top)[1]
        if above < 0:
            return
        top = _top(parts, above)


@kernel(inner=True)
def _top(parts: np.ndarray, index: int) -> int:
    """The outermost blossom around a part, or the part itself."""
    while parts[index].top != index:
        parts[index].top = parts[parts[index].top].top
        index = parts[index].top
    return index


@kernel(inner=True)
def _mate(parts: np.ndarray, vertex: int) -> int:
    """The vertex to which the outermost part around this one is matched."""
    return parts[parts[_top(parts, vertex)].base_vertex].mate


@kernel(inner=True)
def _ancestor_below(parts: np.ndarray, index: int, blossom: int) -> int:
    while parts[index].parent != blossom:
        index = parts[index].parent
    return index

"""Finds the drawings on a PDF page that say something which their words alone do not: flow charts and graphs."""

from agent.knowledge.readers.pdf_content import Box, Content, Point, Shape, Word
from agent.knowledge.readers.pdf_marks import clusters

REACH = 9  # Points: how far short of a box an arrow may stop.
SMALLEST = 90  # Points along the longer side. Anything less is a logo or an icon.
MOST_SHAPES = 400  # So many are a drawing, and comparing each with the others would be slow.


def diagrams_in(content: Content, words: list[Word]) -> list[Box]:
    page = content.box
    shapes = [
        shape
        for shape in content.shapes
        if not (shape.box.width > 0.6 * page.width and shape.box.height > 0.6 * page.height)  # A ground or a border.
    ]
    found = []
    for group in clusters(shapes, lambda shape: shape.box, gap=2 * REACH):
        box = Box.around(shape.box for shape in group)
        if len(group) > 1 and max(box.width, box.height) > SMALLEST:
            labels = [word for word in words if box.grown(2 * REACH).holds(word)]
            if drawing := _drawing(group, labels, page):
                found.append(Box.around(shape.box for shape in drawing))
    return found


def _drawing(shapes: list[Shape], labels: list[Word], page: Box) -> list[Shape]:
    """The shapes that make it a diagram. Rules, tables, shading and call-outs have none."""
    free = [shape for shape in shapes if not shape.is_square and max(shape.box.width, shape.box.height) > 24]
    if slices := _pie(free):
        return slices
    if not labels:  # Its words may be outlines.
        box = Box.around(shape.box for shape in shapes)
        return shapes if len(free) > 5 and box.width * box.height > 0.12 * page.width * page.height else []
    if len(free) > MOST_SHAPES:
        return free
    closed = {tuple(map(round, shape.box)): shape for shape in shapes if shape.is_closed}.values()
    boxes = [shape for shape in closed if shape.box.width > 14 and shape.box.height > 10]
    if len(boxes) > MOST_SHAPES:
        return []
    worded = [shape for shape in boxes if any(map(shape.box.holds, labels))]
    nodes = [shape for shape in worded if not any(_encloses(shape.box, other.box) for other in worded)]
    links = [shape for shape in shapes if shape not in worded and _links(shape, nodes)]
    if len({node for node in nodes for link in links if link.box.grown(2 * REACH).meets(node.box)}) > 1:
        return nodes + links
    chevrons = [node for node in worded if not node.is_square and not node.is_curved]
    # A graph's lines, slices and bars hold no words, and a logo has few beside it.
    plotted = [shape for shape in free if not shape.is_thin and (shape not in worded or _is_slice(shape))]
    is_labelled = sum(any(map(str.isdigit, word["text"])) for word in labels) > 2
    bars = _bars([shape for shape in closed if shape.is_filled and shape.is_square and shape not in worded])
    if len(chevrons) > 2 or (is_labelled and (bars or any(min(s.box.width, s.box.height) > 40 for s in plotted))):
        return chevrons + plotted + bars
    return []


def _encloses(outer: Box, inner: Box) -> bool:
    return outer != inner and outer.grown(0.5).has(*inner[:2]) and outer.grown(0.5).has(*inner[2:])


def _links(shape: Shape, nodes: list[Shape]) -> bool:
    """Whether it is a line or an arrow that leads away from the side of a box. A table's rules meet at corners."""
    box = shape.box
    if max(box.width, box.height) < 6 or any(node.box.grown(2).has(*box.centre) for node in nodes):
        return False
    if shape.is_closed:  # A block arrow or an arrowhead has a box on either side.
        is_arrow = not shape.is_square and not shape.is_curved and min(box.width, box.height) > 4
        return is_arrow and any(box.grown(2 * REACH).meets(node.box) for node in nodes)
    ends = [rule[at : at + 2] for rule in shape.rules()[:1] for at in (0, 2)] if shape.is_thin else shape.points
    return any(
        _leaves(node.box, (end[0], end[1]), box) and not _is_a_row(node, nodes)
        for node in nodes
        for end in (ends[0], ends[-1])
    )


def _leaves(node: Box, end: Point, line: Box) -> bool:
    x, y = end
    if not node.grown(REACH).has(x, y):
        return False
    middle = node.grown(-0.2 * min(node.width, node.height))
    upright = middle.left + 0.1 * node.width < x < middle.right - 0.1 * node.width and line.height > 5
    return upright or (middle.top < y < middle.bottom and line.width > 5)


def _is_a_row(node: Shape, nodes: list[Shape]) -> bool:
    """Shading with no outline that is far wider than high, or a cell that touches another."""
    is_band = node.is_square and not node.is_stroked and node.box.width > 7 * node.box.height
    return is_band or any(other is not node and other.box.grown(1).meets(node.box) for other in nodes)


def _is_slice(shape: Shape) -> bool:
    """Curved, but no rounded box or ellipse, whose corners come in opposite pairs."""
    x, y = shape.box.centre
    mirrored = all(any(abs(a + c - 2 * x) + abs(b + d - 2 * y) < 8 for c, d in shape.points) for a, b in shape.points)
    return shape.is_curved and len(shape.points) < 8 and not mirrored


def _pie(shapes: list[Shape]) -> list[Shape]:
    """Large filled shapes that meet in the middle of a circle."""
    slices = [shape for shape in shapes if shape.is_filled and max(shape.box.width, shape.box.height) > SMALLEST / 2]
    if len({shape.box for shape in slices}) < 2:
        return []
    box = Box.around(shape.box for shape in slices)
    middle = Box(*box.centre, *box.centre).grown(0.05 * box.width)
    meeting = [shape for shape in slices if any(middle.has(*point) for point in shape.points)]
    is_round = box.width > SMALLEST and abs(box.width - box.height) < 0.1 * box.width
    return meeting if is_round and len({shape.box for shape in meeting}) > 1 else []


def _bars(shapes: list[Shape]) -> list[Shape]:
    """Three or more that are equally thick, stand on one line and differ in length."""
    groups: dict[tuple[str, int, int], list[Shape]] = {}
    for shape in shapes:
        groups.setdefault(("up", round(shape.box.bottom), round(shape.box.width)), []).append(shape)
        groups.setdefault(("along", round(shape.box.left), round(shape.box.height)), []).append(shape)
    lengths = {key: {round(shape.box.width + shape.box.height) for shape in group} for key, group in groups.items()}
    return [shape for key, group in groups.items() if len(lengths[key]) > 2 and key[2] > 6 for shape in group]

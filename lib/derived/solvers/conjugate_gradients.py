"""Solve As = g for a positive definite A that is never formed, only multiplied by (chapter 12)."""

from collections.abc import Callable, Iterator

from derived.inputs import Array

Map = Callable[[Array], Array]


def conjugate_gradients(times: Map, guide: Map, g: Array) -> Iterator[tuple[Array, float]]:
    """Yield ever better solutions s, each with the share of g that As still misses.

    `times` multiplies by A, and `guide` by a rough inverse of it. Each direction is the guide's
    own step, less the part that would undo the earlier ones.
    """
    s, direction = 0 * g, guide(g)
    first = left = g.dot(direction)
    while left > 0:
        product = times(direction)
        alpha = left / direction.dot(product)
        s, g = s + alpha * direction, g - alpha * product
        guided = guide(g)
        before, left = left, g.dot(guided)
        direction = guided + left / before * direction
        yield s, float(abs(left / first)) ** 0.5

"""Statistical disclosure control: joins rows of counts until none is of only a few people.

Nothing is suppressed or rounded. Every table adds up to the same total, so a reader who subtracts
rows from that total gets another count that is large enough.
"""

import bisect
import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

#: The fewest people whom a row may count.
LEAST_COUNT = 10

#: A band's ends are multiples of at least this much of the interquartile range of what it splits.
#: A finer end would come close to the values of the two people on either side of it.
_FINEST_STEP = 0.1
#: Tables are compared row by row, so a huge roster's bands hold more people than the least.
_MOST_BANDS = 1_000
_ROUND_STEPS = [digit * 10**power for power in range(24, -1, -1) for digit in (5, 1)]


def pooled(counts: Sequence[int]) -> list[list[int]]:
    """The places of the counts that share each row, where their order has no meaning.

    All the small counts share one row. The next smallest joins them if they are still too few.
    """
    by_size = sorted(range(len(counts)), key=counts.__getitem__)
    pool: list[int] = []
    for place in by_size:
        if counts[place] >= LEAST_COUNT and (
            not pool or sum(counts[each] for each in pool) >= LEAST_COUNT
        ):
            break
        pool.append(place)
    return sorted(filter(None, [sorted(pool), *([place] for place in by_size[len(pool) :])]))


def runs(counts: Sequence[int]) -> list[list[int]]:
    """The places of the counts that share each row, where only neighbours can be joined."""
    rows: list[list[int]] = [[]]
    held, left = 0, sum(counts)
    for place, count in enumerate(counts):
        if held >= LEAST_COUNT and left >= LEAST_COUNT:
            rows.append([])
            held = 0
        rows[-1].append(place)
        held, left = held + count, left - count
    return rows


def band_starts(values: Sequence[int]) -> list[int]:
    """Where each band after the first starts, for people's values in rising order.

    It splits at the roundest number that leaves enough people on both sides, and then splits each
    side. Round ends say little about any one person, and are where questions' steps tend to fall.
    """
    return _band_starts(values, max(LEAST_COUNT, len(values) // _MOST_BANDS))


def _band_starts(values: Sequence[int], least: int) -> list[int]:
    size = len(values)
    if size < 2 * least:
        return []
    low, high, median = values[least - 1], values[-least], values[size // 2]
    finest = (values[3 * size // 4] - values[size // 4]) * _FINEST_STEP
    for step in itertools.takewhile(lambda each: each >= finest, _ROUND_STEPS):
        below = median // step * step
        if fitting := [each for each in (below, below + step) if low < each <= high]:
            start = min(fitting, key=lambda each: abs(each - median))
            split = bisect.bisect_left(values, start)
            return [
                *_band_starts(values[:split], least),
                start,
                *_band_starts(values[split:], least),
            ]
    return []


def leaves_a_few(outer: NDArray[np.intp], inner: NDArray[np.intp]) -> bool:
    """Whether a row of one table, less the other's rows that lie within it, is only a few people.

    A faculty of 25 with a department of 22 is such a case. All the rows above or below a point
    count as one row too, since two scales' steps can nearly meet, as those of grade and pay do.
    Each array gives every person's row.
    """
    shape = (outer.max() + 1, inner.max() + 1)
    both = np.bincount(outer * shape[1] + inner, minlength=shape[0] * shape[1]).reshape(shape)
    totals, above = both.sum(axis=0), both.cumsum(axis=0)
    rests = (
        np.where(each == totals, 0, each).sum(axis=1) for each in (both, above, totals - above)
    )
    return any(((rest > 0) & (rest < LEAST_COUNT)).any() for rest in rests)

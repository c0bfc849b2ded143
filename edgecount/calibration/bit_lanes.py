"""Sums under 256 labellings at once, each labelling being one bit lane.

`bits[row]` is WORDS words, and its bit number l says whether the row is an x in labelling l. A sum
over the x rows then costs one addition per byte, into a bucket for that byte's value. Terms of
weight 1, which is nearly every edge, are first added up by carry-save adders, at a few
instructions for all lanes.
"""

import numpy as np

from edgecount.base.arrays import Flags, Floats, Indices, Longs, Words
from edgecount.kernels.jit import expanded, kernel

WORDS = 4
BIT_LANES = 64 * WORDS
_BYTES = 8 * WORDS
_PENDING = 256 * WORDS


def pack(labels: Flags) -> Words:
    """Lanes from up to BIT_LANES labellings, given one per row of `labels`."""
    packed = np.packbits(labels, axis=0, bitorder="little")
    lanes = np.zeros((labels.shape[1], _BYTES), dtype=np.uint8)
    lanes[:, : len(packed)] = packed.T
    return lanes.view(np.uint64)


def unpack(bits: Words, lane: int) -> Flags:
    """Which rows are an x in one lane."""
    return (bits.view(np.uint8)[:, lane >> 3] & (1 << (lane & 7))).astype(np.bool_)


@expanded
def _drop(buckets: Floats, word: int, lanes: np.uint64, weight: float) -> None:
    for byte in range(8):
        buckets[8 * word + byte, (lanes >> np.uint64(8 * byte)) & np.uint64(255)] += weight


@kernel
def _read_buckets(buckets: Floats) -> Floats:
    """Per lane, the total of the buckets whose byte has that lane's bit. Spoils the buckets."""
    totals = np.empty(BIT_LANES)
    for byte in range(_BYTES):
        for bit in range(7, -1, -1):
            low, high = buckets[byte, : 1 << bit], buckets[byte, 1 << bit : 2 << bit]
            total = 0.0
            for value in range(len(low)):
                total += high[value]
                low[value] += high[value]
            totals[8 * byte + bit] = total
    return totals


@kernel
def _carry(pending: Words, digits: Words, buckets: Floats) -> None:
    """Halve `pending` again and again. digits[h:2h] keeps the sum bits of the step to size h."""
    half = _PENDING // 2
    while half >= WORDS:
        first, second, kept = pending[:half], pending[half : 2 * half], digits[half : 2 * half]
        for i in range(half):
            a, b, c = first[i], second[i], kept[i]
            kept[i] = a ^ b ^ c
            first[i] = (a & b) | (c & (a ^ b))
        half //= 2
    for word in range(WORDS):
        _drop(buckets, word, pending[word], _PENDING / WORDS)


@kernel
def _finish(pending: Words, used: int, digits: Words, buckets: Floats) -> Floats:
    pending[used:] = 0
    _carry(pending, digits, buckets)
    half, weight = _PENDING // 2, 1.0
    while half >= WORDS:
        for i in range(half, 2 * half):
            if digits[i]:
                _drop(buckets, i % WORDS, digits[i], weight)
        half, weight = half // 2, weight * 2
    return _read_buckets(buckets)


@kernel
def count_rows(bits: Words) -> Floats:
    """The number of x rows in each lane."""
    buckets = np.zeros((_BYTES, 256))
    pending, digits = np.empty(_PENDING, np.uint64), np.zeros(_PENDING, np.uint64)
    flat = bits.reshape(-1)
    used = 0
    for begin in range(0, len(flat) + 1, _PENDING):
        piece = flat[begin : begin + _PENDING]
        used = len(piece)
        for i in range(used):
            pending[i] = piece[i]
        if used == _PENDING:
            _carry(pending, digits, buckets)
    return _finish(pending, used, digits, buckets)


@kernel
def sum_values(bits: Words, values: Floats, index: Indices) -> Floats:
    """Per lane, the sum of values[index[row]] over the x rows."""
    buckets = np.zeros((_BYTES, 256))
    for word in range(0, WORDS, 2):  # half of the buckets fit the first-level cache
        for row in range(len(bits)):
            value = values[np.uint32(index[row])]
            _drop(buckets, word, bits[row, word], value)
            _drop(buckets, word + 1, bits[row, word + 1], value)
    return _read_buckets(buckets)


@kernel
def binary_counts(bits: Words, first_row: Longs) -> Words:
    """Each node's number of x rows, in binary: digit p lies at row first_row[node] + p."""
    digits = np.zeros_like(bits)
    for node in range(len(first_row) - 1):
        for row in range(first_row[node], first_row[node + 1]):
            for word in range(WORDS):
                carry, place = bits[row, word], first_row[node]
                while carry:
                    old = digits[place, word]
                    digits[place, word] = old ^ carry
                    carry &= old
                    place += 1
    return digits


@expanded
def _drop_products(
    buckets: Floats,
    left: Words,
    u: int,
    u_rows: int,
    right: Words,
    v: int,
    v_rows: int,
    weight: float,
) -> None:
    """Add weight * a_u * a_v, digit by digit, for the counts whose digits begin at u and v."""
    p = 0
    while u_rows >> p:
        q = 0
        while v_rows >> q:
            for word in range(WORDS):
                both = left[np.uint64(u + p), word] & right[np.uint64(v + q), word]
                _drop(buckets, word, both, weight * (1 << (p + q)))
            q += 1
        p += 1


@expanded
def _add_count(total: Words, rows: int, digits: Words, v: int, v_rows: int) -> None:
    """Add a_v to a count of up to `rows`, in binary. The last row of `total` holds the carries."""
    p, last = 0, len(total) - 1
    for word in range(WORDS):
        total[last, word] = 0
    while (rows + v_rows) >> p:
        old = np.uint64(0) - np.uint64(rows >> p > 0)  # higher digits are left from before
        new, source = np.uint64(0) - np.uint64(v_rows >> p > 0), v + p * (v_rows >> p > 0)
        for word in range(WORDS):
            a, b = total[np.uint64(p), word] & old, digits[np.uint64(source), word] & new
            c = total[np.uint64(last), word]
            total[np.uint64(p), word], total[np.uint64(last), word] = (
                a ^ b ^ c,
                (a & b) | (c & (a ^ b)),
            )
        p += 1


@kernel
def sum_edges(
    digits: Words, first_row: Longs, start: Longs, target: Indices, weight: Floats, inner: Floats
) -> Floats:
    """R1 per lane: W_uv a_u a_v over the edges and W_uu a_u (a_u - 1) / 2 inside the nodes.

    Where weights or counts are not 1, the a_v of a node's edges of one weight are added up first.
    """
    buckets = np.zeros((_BYTES, 256))
    pending, kept = np.empty(_PENDING, np.uint64), np.zeros(_PENDING, np.uint64)
    used, run = np.uint64(0), np.zeros((33, WORDS), np.uint64)
    plain = len(inner) == len(digits) and len(weight) == 0
    for node in range(len(inner)):
        u, u_rows = first_row[node], first_row[node + 1] - first_row[node]
        if u_rows > 1:
            _drop_products(buckets, digits, u, u_rows, digits, u, u_rows, inner[node] / 2)
            p = 0
            while u_rows >> p:
                for word in range(WORDS):
                    _drop(buckets, word, digits[u + p, word], -inner[node] / 2 * (1 << p))
                p += 1
        own = (digits[u, 0], digits[u, 1], digits[u, 2], digits[u, 3])
        run_rows, run_weight = 0, 1.0
        for edge in range(np.uint64(start[node]), np.uint64(start[node + 1])):
            v = np.int64(np.uint32(target[edge]))
            if not plain:
                v, v_rows = first_row[v], first_row[v + 1] - first_row[v]
                share = weight[edge] if len(weight) else 1.0
                if share != 1.0 or u_rows > 1 or v_rows > 1:
                    if share != run_weight:
                        _drop_products(buckets, digits, u, u_rows, run, 0, run_rows, run_weight)
                        run_rows, run_weight = 0, share
                    _add_count(run, run_rows, digits, v, v_rows)
                    run_rows += v_rows
                    continue
            for word in range(WORDS):
                pending[used + np.uint64(word)] = own[word] & digits[np.uint64(v), word]
            used += np.uint64(WORDS)
            if used == _PENDING:
                _carry(pending, kept, buckets)
                used = np.uint64(0)
        _drop_products(buckets, digits, u, u_rows, run, 0, run_rows, run_weight)
    return _finish(pending, int(np.int64(used)), kept, buckets)

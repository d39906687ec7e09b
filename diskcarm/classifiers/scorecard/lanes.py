"""Add one short row of a matrix to a row of another, with vector instructions.

Rows hold a number or two for each class. The compiler vectorizes a loop only over much longer
rows, and this addition is where the search spends most of its time. numba's cache does not notice
edits to this file: delete `__pycache__` after one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _add_row(_: Any, target: Any, at: Any, source: Any, row: Any) -> Any:
    """In a kernel, `target[at] += source[row]` for C-ordered float64 matrices of one width."""
    if any((m.dtype, m.ndim, m.layout) != (types.float64, 2, "C") for m in (target, source)):
        return None

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        into = context.make_array(target)(context, builder, arguments[0])
        out_of = context.make_array(source)(context, builder, arguments[2])
        width = builder.extract_value(into.shape, 1)
        rows = [
            builder.gep(matrix.data, [builder.mul(index, width)])
            for matrix, index in ((into, arguments[1]), (out_of, arguments[3]))
        ]

        def add(lanes: int, offset: Any) -> None:
            vector = ir.VectorType(ir.DoubleType(), lanes)
            places = [builder.bitcast(builder.gep(r, [offset]), vector.as_pointer()) for r in rows]
            total = builder.fadd(*(builder.load(place, align=8) for place in places))
            builder.store(total, places[0], align=8)

        with cgutils.for_range(builder, builder.lshr(width, width.type(2))) as loop:
            add(4, builder.shl(loop.index, width.type(2)))
        for lanes in (2, 1):
            with builder.if_then(cgutils.is_true(builder, builder.and_(width, width.type(lanes)))):
                add(lanes, builder.and_(width, width.type(-2 * lanes)))

    return types.void(target, types.intp, source, types.intp), generate


add_row: Any = intrinsic(_add_row)

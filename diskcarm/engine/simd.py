"""Operations on runs of 64-bit words, for use inside kernels.

They are written as LLVM vector code, eight words at a time, which each processor lowers to its
best instructions. A run is given by the address of its first word. Every row of a bitmap array
is a whole number of vectors long.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


def _operation(arguments: int) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM code into a numba intrinsic of `arguments` integers."""

    def declare(emit: Callable[..., Any]) -> Any:
        typed = types.int64(*[types.int64] * arguments), lambda _, b, __, args: emit(b, *args)
        typers = {1: lambda context, a: typed, 4: lambda context, a, b, c, d: typed}
        return intrinsic(typers[arguments])

    return declare


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _at(builder: Any, address: Any, word: Any, kind: Any) -> Any:
    first = builder.inttoptr(address, _WORD.as_pointer())
    return builder.bitcast(builder.gep(first, [word]), kind.as_pointer())


def _both(builder: Any, one: Any, other: Any, word: Any, kind: Any) -> Any:
    loaded = [builder.load(_at(builder, run, word, kind), align=8) for run in (one, other)]
    return builder.and_(*loaded)


@_operation(1)
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(1)
def lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.Constant(ir.IntType(1), 1))


@_operation(4)
def intersect(builder: Any, out: Any, one: Any, other: Any, words: Any) -> Any:
    """Write `one & other` to `out`, which may be either. Nonzero if any bit is left."""
    seen = cgutils.alloca_once_value(builder, _VECTOR(None))
    with cgutils.for_range_slice(builder, _WORD(0), words, _WORD(LANES)) as (word, _):
        shared = _both(builder, one, other, word, _VECTOR)
        builder.store(shared, _at(builder, out, word, _VECTOR), align=8)
        builder.store(builder.or_(builder.load(seen), shared), seen)
    return _call(builder, "llvm.vector.reduce.or.v8i64", _WORD, builder.load(seen))


@_operation(4)
def count_shared(builder: Any, one: Any, other: Any, first: Any, stop: Any) -> Any:
    """The number of bits set in both runs, from word `first` up to word `stop`."""
    total = _WORD(0)
    for lanes in (4 * LANES, LANES, 1):
        kind = ir.VectorType(_WORD, lanes)
        end = builder.sub(stop, builder.and_(builder.sub(stop, first), _WORD(lanes - 1)))
        part = cgutils.alloca_once_value(builder, _WORD(0))
        with builder.if_then(builder.icmp_signed("<", first, end)):
            sums = cgutils.alloca_once_value(builder, kind(None))
            with cgutils.for_range_slice(builder, first, end, _WORD(lanes)) as (word, _):
                shared = _both(builder, one, other, word, kind)
                counts = _call(builder, f"llvm.ctpop.v{lanes}i64", kind, shared)
                builder.store(builder.add(builder.load(sums), counts), sums)
            reduce = f"llvm.vector.reduce.add.v{lanes}i64"
            builder.store(_call(builder, reduce, _WORD, builder.load(sums)), part)
        total, first = builder.add(total, builder.load(part)), end
    return total

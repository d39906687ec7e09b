"""Making a function's typed `**options` as strict at run time as they are to a type checker."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args

from diskcarm.errors import InputError, find_name
from diskcarm.options.settings import is_given
from diskcarm.options.table import OPTIONS

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """With a keyword for each member of the group in `**options: Unpack[Group]`."""
    signature = inspect.signature(function)
    *named, options = signature.parameters.values()
    hints = get_args(options.annotation)[0].__annotations__
    named += [
        inspect.Parameter(name, options.KEYWORD_ONLY, default=None, annotation=_plain(hint))
        for name, hint in hints.items()
    ]
    return signature.replace(parameters=named)


def _plain(hint: Any) -> Any:
    return hint.__origin__ if hasattr(hint, "__metadata__") else hint


def keywords(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Show each option in `help`, and refuse the keywords that are not among them."""
    signature, own = signature_of(function), inspect.signature(function).parameters
    known, place = signature.parameters.keys(), function.__qualname__.removesuffix(".__init__")

    @wraps(function)
    def checked(*arguments: Arguments.args, **given: Arguments.kwargs) -> Result:
        for name in given.keys() - known:
            if name not in OPTIONS:
                meant = find_name(name, known, "option", place)
                raise InputError(f"no option {name!r} in {place}; did you mean {meant!r}?")
            if is_given(given.pop(name)):  # a model's `settings` hold others' empty options too
                raise InputError(f"the option {name!r} is not for {place}; leave it out")
        return function(*arguments, **given)

    shared = [name for name in known if name not in own and name in OPTIONS and OPTIONS[name].help]
    described = "".join(f"\n    {name}: {OPTIONS[name].describe()}" for name in shared)
    checked.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nOptions:{described}"
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked

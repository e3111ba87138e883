"""The exceptions with which a call ends when it has no answer."""


class CtxverifyError(Exception):
    """The base class of `InputError` and `Undecided`.

    Examples
    --------
    >>> issubclass(InputError, CtxverifyError) and issubclass(Undecided, CtxverifyError)
    True
    """


class InputError(CtxverifyError, ValueError):
    """The input is malformed, ambiguous or past a stated limit. A command then exits with status 2.

    Examples
    --------
    >>> import ctxverify as cv
    >>> try:
    ...     cv.solve([[1, "x"]], [1])
    ... except cv.InputError as error:
    ...     print(error)
    A, row 0, column 1 (counting from 0): 'x' is not a finite number
    """


class Undecided(CtxverifyError, TimeoutError):
    """No exact answer was found within a limit of time or work. A command then exits with status 3.

    Examples
    --------
    >>> import ctxverify as cv
    >>> try:
    ...     cv.learn(cv.HalfspaceContext([[1]], [1], family="bp"), time_limit=0)
    ... except cv.Undecided as error:
    ...     print(error)
    the time limit ran out while starting
    """


def quote_value(value: object, width: int = 40) -> str:
    """Return a user's value for a message: at most `width` characters, with control characters escaped."""
    is_array_scalar = getattr(value, "shape", None) == () and hasattr(value, "item")
    try:
        text = repr(value.item() if is_array_scalar else value)  # type: ignore[attr-defined]
    except ValueError:  # Python does not print an int of over 4,300 digits
        return "a very long number"
    return text if len(text) <= width else text[: width - 3] + "..."

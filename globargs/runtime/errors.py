"""Kinds of `Error` that are also the built-in exception a Python programmer would catch."""

from globargs.support.errors import Error


class BadType(Error, TypeError):
    pass


class BadValue(Error, ValueError):
    pass


class UnknownName(Error, KeyError):
    pass


class AmbiguousName(Error, LookupError):
    """Not a `KeyError`, which a mapping's `get` would turn into "absent"."""


class UnknownAttribute(Error, AttributeError):
    pass

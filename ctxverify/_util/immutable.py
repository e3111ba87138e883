"""A base class for objects that validate their arguments once and then never change."""

import copy
from dataclasses import FrozenInstanceError
from typing import NoReturn, Self


class Immutable:
    """Refuses assignment, as a frozen dataclass does. Certificates refer to these objects, and serialise them later."""

    def _initialize(self, **attributes: object) -> None:
        vars(self).update(attributes)

    def _copy_with(self, **attributes: object) -> Self:
        """Return a shallow copy. No cached property may depend on the `attributes` that change."""
        duplicate = copy.copy(self)
        duplicate._initialize(**attributes)
        return duplicate

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(f"cannot assign to {name}: a {type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise FrozenInstanceError(f"cannot delete {name}: a {type(self).__name__} is immutable")

"""The error for a model that no exact predictor describes."""

from typing import Any

from ctxverify.errors import InputError


class UnsupportedModelError(InputError):
    """`part` names the model, step or layer at fault, and `reason` says what is wrong with it."""

    def __init__(self, part: str, reason: str) -> None:
        self.part, self.reason = part, reason
        super().__init__(f"cannot certify {part}: {reason}. For other models, grade takes their predictions")

    def __reduce__(self) -> Any:
        return UnsupportedModelError, (self.part, self.reason)

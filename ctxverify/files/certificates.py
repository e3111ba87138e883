"""Reading a certificate. This needs only the standard library."""

import os
from typing import Any

from ctxverify import checker
from ctxverify.errors import InputError, quote_value
from ctxverify.files.json_text import read_json

MAX_CERTIFICATE_BYTES = 2**32


def read_certificate(certificate: Any) -> Any:
    """Return the JSON of a Certificate or of the file at a path. A dict is returned as it is."""
    if isinstance(certificate, str | os.PathLike):
        return read_json(
            certificate, parse_decimal=float, parse_long_integer=_parse_long_integer, limit=MAX_CERTIFICATE_BYTES
        )
    if isinstance(certificate, dict):
        return certificate
    if not (hasattr(certificate, "claim") and hasattr(certificate, "to_json")):
        raise InputError(f"expected a result's .certificate, its JSON or a path, not {quote_value(certificate)}")
    return certificate.to_json()


def _parse_long_integer(digits: str) -> int:
    return checker.parse_number(digits, "an integer").numerator

"""Limits on the size of the input."""

import sys
from collections.abc import Collection
from dataclasses import dataclass

from riskbound.errors import LimitError, quote

_MIB = 2**20


@dataclass(frozen=True)
class InputLimits:
    """The defaults are the service's; each field is also a setting."""

    max_body_bytes: int = 256 * _MIB
    max_expanded_bytes: int = 1024 * _MIB
    max_options_bytes: int = 16 * _MIB
    max_option_values: int = 2_000_000
    max_cells: int = 50_000_000
    max_candidates: int = 20_000
    max_files: int = 2_000
    max_json_depth: int = 64
    max_name_length: int = 1_000

    def check(self, limit_name: str, actual: int, subject: str, hint: str) -> None:
        """Raise `LimitError` if `actual` exceeds the field `limit_name`."""
        maximum: int = getattr(self, limit_name)
        if actual > maximum:
            raise LimitError(
                f"{limit_name}_exceeded",
                f"{subject} exceeds the limit of {maximum:,}. {hint}, "
                f"or raise RISKBOUND_{limit_name.upper()} on the service.",
            )

    def check_cells(self, count: int) -> None:
        self.check("max_cells", count, "The number of cells", "Send histograms instead")

    def check_candidates(self, count: int) -> None:
        hint = "Send the leading ones and set `tried` to the full number"
        self.check("max_candidates", count, "The number of candidates", hint)

    def check_files(self, count: int) -> None:
        self.check("max_files", count, "The number of files", "Join them into one table")

    def check_options_bytes(self, count: int) -> None:
        subject, hint = "The size in bytes of all but the data", "Put a checksum in a long `spec`"
        self.check("max_options_bytes", count, subject, hint)

    def check_names(self, names: Collection[str]) -> None:
        longest = max(names, key=len, default="")
        subject = f"The length of the name {quote(longest)}"
        self.check("max_name_length", len(longest), subject, "Shorten it")


# In-process callers use their own memory, so only the depth and name length limits apply.
IN_PROCESS_LIMITS = InputLimits(
    max_body_bytes=sys.maxsize,
    max_expanded_bytes=sys.maxsize,
    max_options_bytes=sys.maxsize,
    max_option_values=sys.maxsize,
    max_cells=sys.maxsize,
    max_candidates=sys.maxsize,
    max_files=sys.maxsize,
)

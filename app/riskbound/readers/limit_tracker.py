"""Running totals of the files in one request, checked against the input limits.

The `check_*` methods check a size. The `add_*` methods also add it to the total.
"""

from dataclasses import dataclass

from riskbound.limits import InputLimits

# The limits count value columns, which are known only after reading. Until then, this many
# columns are assumed to hold labels. The finished table is checked exactly.
LABEL_COLUMNS = 3


@dataclass
class LimitTracker:
    limits: InputLimits
    cell_count: int = 0
    expanded_bytes: int = 0

    def check_columns(self, column_count: int) -> None:
        hint = "Send the leading candidates and set `tried`, or send a long table"
        self.limits.check(
            "max_candidates", column_count - LABEL_COLUMNS, "The number of columns", hint
        )

    def check_table(self, row_count: int, column_count: int) -> None:
        self.limits.check_cells(self.cell_count + count_value_cells(row_count, column_count))
        self.check_columns(column_count)

    def add_table(self, row_count: int, column_count: int) -> None:
        self.check_table(row_count, column_count)
        self.cell_count += count_value_cells(row_count, column_count)

    def check_depth(self, depth: int) -> None:
        """Parsers recurse, and a stack overflow in native code aborts the process."""
        self.limits.check("max_json_depth", depth, "The nesting in the file", "Flatten it")

    def check_bytes(self, byte_count: int) -> None:
        total = self.expanded_bytes + byte_count
        subject = "The number of bytes that the files expand to"
        self.limits.check("max_expanded_bytes", total, subject, "Send only the ids and the values")

    def add_bytes(self, byte_count: int) -> None:
        self.check_bytes(byte_count)
        self.expanded_bytes += byte_count


def count_value_cells(row_count: int, column_count: int) -> int:
    return row_count * max(1, column_count - LABEL_COLUMNS)

"""What a user can say about a file, and the question that is asked when the file alone cannot tell."""

import codecs
from dataclasses import dataclass, field

import numpy as np

from splr.errors import InputError

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": " ", "none": ""}
DECIMALS = {"point": ".", "comma": ","}
TYPES = ("number", "text", "date")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader; None leaves the choice to it. Rows are numbered from 1, as a spreadsheet shows them."""

    sheet: str | int | None = None  # a name, or a position from 0
    encoding: str | None = None
    separator: str | None = None  # one character, or a key of SEPARATORS
    decimal: str | None = None  # "." or ",", or a key of DECIMALS
    header_row: int | None = None  # 0: the table has no header
    units_row: int | None = None  # 0: the table has no units row
    last_row: int | None = None
    day_first: bool | None = None
    types: dict[str, str] = field(default_factory=dict)  # {column: one of TYPES}
    skip_rows: tuple[int, ...] = ()
    keep_rows: tuple[int, ...] = ()  # rows that are data, whatever they look like
    fill_down: bool = True  # a series name written once applies to the rows under it
    keep_empty_columns: bool = False  # named columns with no values, such as a blank input in a prediction file
    transpose: bool = False  # the file has a specimen in each column

    def __post_init__(self) -> None:
        # Names become characters and lists tuples, so that options which went through JSON compare equal.
        object.__setattr__(self, "separator", SEPARATORS.get(self.separator or "", self.separator))
        object.__setattr__(self, "decimal", DECIMALS.get(self.decimal or "", self.decimal))
        object.__setattr__(self, "skip_rows", tuple(self.skip_rows))
        object.__setattr__(self, "keep_rows", tuple(self.keep_rows))
        self._check()

    def wants(self, rows: np.ndarray) -> np.ndarray:
        return ~np.isin(rows, self.skip_rows) & (rows <= (np.inf if self.last_row is None else self.last_row))

    def _check(self) -> None:
        if self.separator and (len(self.separator) > 1 or not self.separator.isascii() or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one character or one of: {', '.join(SEPARATORS)}.")
        if self.decimal not in (None, *DECIMALS.values()):
            raise InputError("The decimal mark must be a point or a comma.")
        for column, kind in self.types.items():
            if kind not in TYPES:
                raise InputError(f"The type of '{column}' must be one of: {', '.join(TYPES)}.")
        for row in (self.header_row, self.units_row, self.last_row, *self.skip_rows, *self.keep_rows):
            if row is not None and (not isinstance(row, int) or row < 0):
                raise InputError(f"{row!r} is not a row number. Rows are counted from 1, as in a spreadsheet.")
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
            except LookupError:
                raise InputError(
                    f"There is no encoding called '{self.encoding}'. Common ones are utf-8, cp1252, cp1251 and gbk."
                ) from None


class Ambiguous(InputError):
    """The file can be read in two ways. Setting `option` of ReadOptions to a value of `choices` settles it."""

    def __init__(self, message: str, option: str, choices: dict[str, str | bool]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices

    def __reduce__(self) -> tuple[type, tuple[str, str, dict[str, str | bool]]]:
        return type(self), (str(self), self.option, self.choices)

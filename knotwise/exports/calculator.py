"""The workbook's first sheet: input cells, range checks and the equation as live formulas, a term in each cell."""

import math
from functools import partial
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from knotwise.exports.cells import Formats, put
from knotwise.preparing.formulas import Formula, is_text
from knotwise.runs.result import Result
from knotwise.runs.wording import enough_digits
from knotwise.settings import FormulaColumn
from splr.export import excel_terms, excel_total, reading_order
from splr.validity import InputRange

_ANSWER_ROW = 3
_FIRST_INPUT_ROW = 7


class Calculator:
    """Formulas are saved with their values for the example row, because not every viewer recalculates."""

    def __init__(self, book: Workbook, formats: Formats, result: Result) -> None:
        assert result.model is not None and result.validity is not None
        self.result, self.model, self.formats = result, result.model, formats
        self.sheet = book.add_worksheet("Calculator")
        self.ranges = {known.name: known for known in result.validity.inputs}
        self.levels = book.add_worksheet("Levels") if any(known.levels for known in self.ranges.values()) else None
        self.example = result.typical_row
        self.formulas = {c.name: c.formula for c in result.settings.data.columns if isinstance(c, FormulaColumn)}
        self.cells = {name: f"$B${_FIRST_INPUT_ROW + place + 1}" for place, name in enumerate(self.example)}

    def write(self) -> None:
        sheet, formats, result = self.sheet, self.formats, self.result
        put(sheet, 0, 0, f"{result.target}, from {result.source.name}", formats.title)
        put(sheet, 1, 0, "Type in the yellow cells. An empty number counts as the median of the tests.", formats.note)
        put(sheet, 2, 0, result.verdict[0], formats.note)
        self._header(_FIRST_INPUT_ROW - 1, ["Input", "Value", "Unit", "Lowest", "Highest", "Check"])
        for place, name in enumerate(self.cells):
            self._input(_FIRST_INPUT_ROW + place, name)
        last_input = _FIRST_INPUT_ROW + len(self.cells)
        total = self._terms(last_input + 1)
        put(sheet, _ANSWER_ROW, 0, f"Predicted {result.target}")
        put(sheet, _ANSWER_ROW, 2, result.units.get(result.target), formats.centred)
        # Four digits of the target's spread, whatever the case that is typed in.
        places = max(0, 3 - math.floor(math.log10(result.predictions["actual"].std())))
        formats.answer.set_num_format(f"{0:.{places}f}")
        sheet.write_formula(_ANSWER_ROW, 1, total, formats.answer, float(self.model.predict(self._model_inputs)[0]))
        checks = f"F{_FIRST_INPUT_ROW + 1}:F{last_input}"
        put(sheet, _ANSWER_ROW + 1, 0, "Range of validity")
        sheet.write_formula(
            _ANSWER_ROW + 1, 1, f'=IF(COUNTIF({checks},"OUTSIDE")=0,"inside","OUTSIDE")', formats.centred, "inside"
        )
        outside = {"type": "cell", "criteria": "==", "value": '"OUTSIDE"', "format": formats.warning}
        for cells in (checks, f"B{_ANSWER_ROW + 2}"):
            sheet.conditional_format(cells, outside)
        sheet.set_column(0, 0, 52)
        sheet.set_column(1, 5, 15)

    def _header(self, row: int, labels: list[str]) -> None:
        formats = self.formats
        styles = {"Unit": formats.centred_header, "Check": formats.centred_header}
        for place, label in enumerate(labels):
            put(self.sheet, row, place, label, styles.get(label, formats.number_header) if place else formats.header)

    @property
    def _model_inputs(self) -> pd.DataFrame:
        return self.example[[known.name for known in self.model.equation_.inputs]]

    def _input(self, row: int, name: str) -> None:
        column = self.example[name]
        value: Any = column.iloc[0]
        known = self.ranges.get(name)
        limits = [] if known is None else [known.low, known.high]
        digits = enough_digits(limits, 5)
        put(self.sheet, row, 0, name)
        put(self.sheet, row, 2, self.result.units.get(name), self.formats.centred)
        for place, limit in enumerate(limits, start=3):
            put(self.sheet, row, place, limit, self.formats.rounded(limit, digits))
        if name in self.formulas:
            formula = Formula.parse(self.formulas[name], self.example).excel(self.cells)
            style = self.formats.rounded(value, digits)
            self.sheet.write_formula(row, 1, f'=IFERROR({formula},"")', style, "" if pd.isna(value) else value)
            put(self.sheet, row, 6, f"computed as {self.formulas[name]}", self.formats.note)
        else:
            kind = "text" if is_text(column) else "date" if isinstance(value, pd.Timestamp) else "number"
            put(self.sheet, row, 1, value, self.formats.entry[kind])
            if name not in self.result.source.table:
                put(self.sheet, row, 6, "learnt by another model: take its value from Knotwise", self.formats.note)
        if known is not None:
            blank = "ok" if known.blanks else "OUTSIDE"
            check = f'=IF({self.cells[name]}="","{blank}",IF({self._inside(row, known)},"ok","OUTSIDE"))'
            self.sheet.write_formula(row, 5, check, self.formats.centred, "ok")

    def _inside(self, row: int, known: InputRange) -> str:
        cell = self.cells[known.name]
        if not known.levels or self.levels is None:
            return f"AND(ISNUMBER({cell}),{cell}>=D{row + 1},{cell}<=E{row + 1})"
        first = self.levels.dim_rowmax + 2 if self.levels.dim_rowmax is not None else 0
        put(self.levels, first, 0, known.name, self.formats.header)
        for offset, level in enumerate(known.levels, start=1):
            put(self.levels, first + offset, 0, level)
        listed = f"Levels!$A${first + 2}:$A${first + 1 + len(known.levels)}"
        self.sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={listed}", "show_error": False})
        return f"SUMPRODUCT(--EXACT({listed},{cell}))>0"

    def _terms(self, header: int) -> str:
        """Write the terms, and return the formula of the prediction."""
        equation = self.model.equation_
        cells = equation.cells(self.model.input_frame(self._model_inputs))
        values = [1.0, *(float(cells.basis(term)[0]) for term in reading_order(equation))]
        self._header(header, ["Term", "Coefficient", "Value", "Product"])
        for row, (term, value) in enumerate(zip(excel_terms(equation, self.cells), values, strict=True), header + 1):
            rounded, product = partial(self.formats.rounded, digits=6), term.coefficient * value
            put(self.sheet, row, 0, term.label)
            put(self.sheet, row, 1, term.coefficient, rounded(term.coefficient))
            self.sheet.write_formula(row, 2, term.formula, rounded(value), value)
            self.sheet.write_formula(row, 3, f"=B{row + 1}*C{row + 1}", rounded(product), product)
        return excel_total(equation, f"SUM(D{header + 2}:D{header + 1 + len(values)})")

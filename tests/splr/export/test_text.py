import json
import math
import re

import numpy as np
import pandas as pd
import pytest

from splr.errors import InputError
from splr.export import term_label, write_equation
from splr.export.rounding import round_equation
from splr.terms import Equation, Factor, Input, Term
from splr.validity import Validity

QUOTED = r'"(?:[^"\\]|\\.)*"'
NAME = rf"{QUOTED}|[^\W\d]\w*"


def unquote(name):
    return json.loads(name) if name.startswith('"') else name


def work_by_hand(text, row):
    """Follow the printed equation and its notes, knowing nothing else of the model."""
    equation, _, notes = text.partition("\n\n")
    left, right = re.fullmatch(rf"((?:ln\()?(?:{NAME})\)?) = (.*)", equation, re.S).groups()
    fills, floors = (
        {unquote(name): float(number) for name, number in re.findall(pattern, notes)}
        for pattern in (rf"A blank ({NAME}) counts as (\S+)\.", rf"({NAME}) >= ([^\s,]+)")
    )

    def substitute(match):
        blank, column, level, name = match.groups()
        if blank or column:
            return str(int(pd.isna(row[unquote(blank)]) if blank else row[unquote(column)] == unquote(level)))
        value = fills[unquote(name)] if pd.isna(row[unquote(name)]) else row[unquote(name)]
        assert value >= floors.get(unquote(name), -np.inf)
        return f"({value!r})"

    pattern = rf"\[({NAME}) is blank\]|\[({NAME}) = ({NAME})\]|(?<![\w.])(?!(?:max|min|ln|exp)\()({NAME})"
    arithmetic = re.sub(pattern, substitute, right).translate(str.maketrans({"[": "(", "]": ")", "^": "**"}))
    value = eval(f"({arithmetic})", {"ln": math.log, "exp": math.exp})
    limit = re.search(r"is at most (\S+)\.$", notes)
    return min(math.exp(value) if left.startswith("ln(") else value, float(limit[1]) if limit else np.inf)


def test_the_rounded_equation_worked_by_hand_is_within_a_thousandth_of_the_spread(cases, fitted_cases):
    for case in [*cases, *fitted_cases]:
        text = write_equation(case.equation, "text", case.validity, case.spread)
        by_hand = [work_by_hand(text, row) for row in case.training.to_dict("records")]
        np.testing.assert_allclose(by_hand, case.equation.predict(case.training), rtol=1e-12, atol=1e-3 * case.spread)


def test_an_additive_equation_reads_input_by_input_with_few_digits():
    terms = (
        Term(-0.20000123, (Factor("age", "above", 28.000123),)),
        Term(3.0, (Factor("mix", "level", level="B"),)),
        Term(-30.000456, (Factor("w/c", "linear"),)),
        Term(0.5000123, (Factor("age", "linear"),)),
    )
    equation = Equation("strength", (Input("age"), Input("w/c"), Input("mix", ("A", "B"))), 41.23456789, terms)
    validity = Validity.of(pd.DataFrame({"age": [3, 90], "w/c": [0.3, 0.7], "mix": ["A", "B"]}))
    assert write_equation(equation, "text", validity, 10.0).splitlines() == [
        "strength = 41.23",
        "    + 0.5 * age",
        "    - 0.2 * max(0, age - 28)",
        '    - 30 * "w/c"',
        "    + 3 * [mix = B]",
        "",
        "A condition in square brackets is 1 when it holds and 0 otherwise.",
    ]


def test_a_power_law_reads_as_one():
    terms = (Term(1.5, (Factor("d", "linear", 1.0, log=True),)), Term(-0.25, (Factor("d", "above", 200, log=True),)))
    text = write_equation(Equation("V", (Input("d", floor=20),), math.log(0.18), terms, log_target=True))
    assert text.splitlines()[:3] == ["V = 0.18", "    * d^1.5", "    * max(1, d / 200)^-0.25"]


def test_labels_are_short_but_tell_close_knots_apart():
    labels = [term_label(Term(2.0, (Factor("x", "above", knot),))) for knot in (1 / 3, 1e9 + 0.41234)]
    assert labels == ["max(0, x - 0.333333)", "max(0, x - 1000000000.412)"]


def test_an_unknown_style_lists_the_known(cases):
    with pytest.raises(InputError, match="text, latex, excel, python"):
        write_equation(cases[0].equation, "word")


def test_every_one_of_very_many_levels_keeps_its_digits():
    levels = tuple(f"lab {code}" for code in range(5000))
    rows = pd.DataFrame({"lab": levels})
    for level in levels[:3]:
        equation = Equation(
            "y", (Input("lab", levels),), 0.0, (Term(1234.567, (Factor("lab", "level", level=level),)),)
        )
        rounded = round_equation(equation, Validity.of(rows), 1.0)
        np.testing.assert_allclose(rounded.predict(rows), equation.predict(rows), atol=1e-3)

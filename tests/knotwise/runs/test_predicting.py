from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import knotwise
from knotwise.reading import Ambiguous, ReadOptions
from knotwise.runs.cases import cases_for, read_cases
from knotwise.runs.predicting import beside
from splr.errors import InputError


@pytest.fixture(params=["equation", "search"])
def result(request):
    return request.getfixturevalue(f"{request.param}_result")


def test_new_rows_are_matched_by_name_and_get_the_formulas(equation_result, slabs):
    shuffled = slabs.iloc[:, ::-1].drop(columns=equation_result.target).assign(extra=1)
    outcome = knotwise.predict(equation_result, shuffled)
    np.testing.assert_allclose(outcome["predicted"], equation_result.predictions["train_predicted"])
    assert (outcome["outside"] == "").all()
    assert (outcome[["lower", "predicted", "upper"]].diff(axis=1).iloc[:, 1:] > 0).all(axis=None)


def test_rows_out_of_range_are_flagged_and_still_predicted(result, slabs):
    strength, depth, shape = slabs.columns[2:5]
    cases = slabs.head(3).copy()
    cases.loc[0, depth], cases.loc[1, shape], cases.loc[2, strength] = 900, "hexagon", 5
    outcome = knotwise.predict(result, cases)
    assert np.isfinite(outcome["predicted"]).all()
    for flag, cause in zip(outcome["outside"], ("above", "hexagon", "below"), strict=True):
        assert cause in flag


def test_a_missing_column_is_named(result, slabs):
    with pytest.raises(InputError, match="no column side"):
        knotwise.predict(result, slabs.drop(columns="side"))


def test_the_characteristic_value_is_on_the_safe_side(equation_result, slabs):
    outcome = knotwise.predict(equation_result, slabs)
    np.testing.assert_allclose(outcome["characteristic"], outcome["lower"])
    demand = knotwise.run(equation_result.source, equation_result.settings.changed(unsafe="under"))
    np.testing.assert_allclose(knotwise.predict(demand, slabs)["characteristic"], outcome["upper"])


def test_a_category_of_digits_and_an_empty_column_are_read_as_the_model_knows_them():
    table = read_cases(b"grade,x,y\n1,2.5,\n2,3.5,\n", {"grade": "text", "x": "number", "y": "number"}).table
    assert table["grade"].tolist() == ["1", "2"]
    assert table["y"].isna().all()


def test_the_users_columns_are_never_replaced():
    joined = beside(pd.DataFrame({"predicted": [1.0]}), pd.DataFrame({"predicted": [2.0]}))
    assert joined.to_dict("list") == {"predicted": [1.0], "predicted_new": [2.0]}


def test_a_doubt_in_a_column_that_the_model_does_not_use_stops_nothing():
    file = b"cast,x\n03/04/2020,2.5\n05/06/2020,3.5\n"
    assert read_cases(file, {"x": "number"}).table["cast"].tolist() == ["03/04/2020", "05/06/2020"]
    with pytest.raises(Ambiguous):
        read_cases(file, {"x": "number", "cast": "date"})


def test_cases_in_other_units_are_refused(equation_result, slabs):
    strength = slabs.columns[2]
    model = replace(equation_result, source=replace(equation_result.source, units={"side": "mm", strength: "MPa"}))
    header, rows = slabs.iloc[:9, 2:6].to_csv(index=False).split("\n", 1)
    assert len(cases_for(model, f"{header}\nN/mm²,,,mm\n{rows}".encode(), "new.csv", ReadOptions()).table) == 9
    with pytest.raises(InputError, match="“side” is in m in"):
        cases_for(model, f"{header}\nMPa,,,m\n{rows}".encode(), "new.csv", ReadOptions())


def test_text_that_reaches_a_formula_is_named(equation_result, slabs):
    with pytest.raises(InputError, match="deep"):
        knotwise.predict(equation_result, slabs.assign(**{slabs.columns[3]: "deep"}))


def test_names_match_across_case_and_spaces_where_there_is_no_doubt():
    needed = dict.fromkeys(["fc (MPa)", "d", "As", "as"], "number") | {"grade": "text"}
    table = read_cases(b"FC(MPa),Grade,D,AS\n30.5,1,2,3\n40.5,2,3,4\n", needed).table
    assert list(table) == ["fc (MPa)", "grade", "D", "AS"]
    assert table["grade"].tolist() == ["1", "2"]

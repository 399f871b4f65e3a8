import pytest

DATA = "A1,100,30.5\nA2,150,41\nA3,200,38.5\n"
NAMES = ["beam", "d", "fc"]
NUMBERED = ["column 1", "column 2", "column 3"]


@pytest.mark.parametrize(
    ("top", "names", "units"),
    [
        ("Shear tests\n\nbeam,d,fc\n", NAMES, {}),
        ("Shear tests, series 2, Leeds\nbeam,d,fc\n", NAMES, {}),
        ("Project,6409\nOperator,Bob\nArea,12.5\nDate,2020-01-31\nbeam,d,fc\n", NAMES, {}),
        ("Rate,10,Hz\nGauge,50,mm\n\nbeam,d,fc\n\n", NAMES, {}),
        ("rig,span,speed\nR1,1200,0.5\n\nbeam,d,fc\n", NAMES, {}),
        ("beam,d,fc\n,mm,MPa\n", NAMES, {"d": "mm", "fc": "MPa"}),
        ("beam,d,fc\n[-],[mm],[N/mm²]\n", NAMES, {"d": "mm", "fc": "N/mm²"}),
        ("beam,d,fc\n,,(MPa)\n", NAMES, {"fc": "MPa"}),
        ("beam,d,fc\n-,-,-\n", NAMES, {}),
        ("beam,d,fc\nUnit,1,1/s\n", NAMES, {"fc": "1/s"}),
        (",mm,MPa\nbeam,d,fc\n", NAMES, {"d": "mm", "fc": "MPa"}),
        ("logger,CR1000,v2\nbeam,d,fc\nTS,mm,MPa\n,Smp,Avg\n", NAMES, {"beam": "TS", "d": "mm", "fc": "MPa"}),
        ("Details,Values,\nbeam,d,fc\n", NAMES, {}),
        ("Specimen,Depth,Thickness\nid,d,t\n", ["id", "d", "t"], {}),
        ("beam,Measured,\n,d,fc\n", NAMES, {}),
        ("beam,Strength,\n,7,28\n", ["beam", "Strength 7", "Strength 28"], {}),
        ("beam,7 days,28 days\n", ["beam", "7 days", "28 days"], {}),
        ("beam,7,28\n", ["beam", "7", "28"], {}),
        ("beam,d,28\n", ["beam", "d", "28"], {}),
        ("Specimen,0.075,0.425\n", ["Specimen", "0.075", "0.425"], {}),
        ("beam,2020-01,2020-02\n", ["beam", "2020-01", "2020-02"], {}),
        ("Test,Effective,Cube\nbeam,depth,strength\n", ["Test beam", "Effective depth", "Cube strength"], {}),
        ("beam,d,fc\n(1),(2),(3)\n", NAMES, {}),
        ("beam,d,fc\n,mm,MPa\n(1),(2),(3)\n", NAMES, {"d": "mm", "fc": "MPa"}),
        ("beam,d,fc\n-,l,-\n", NAMES, {"d": "l"}),
        ("'beam','d','fc'\n", NAMES, {}),
        ("beam,d,fc\n,mm,MPa\nname,h,sigma\n", NAMES, {"d": "mm", "fc": "MPa"}),
        ("beam,d,fc\n5s,14n,14n\n", NAMES, {}),
        ("beam,d,fc\nMean,150,36.7\nMax,200,41\n", NAMES, {}),
        ("0,1,2\n", ["0", "1", "2"], {}),
        ("beam,x,x\n", ["beam", "x", "x_2"], {}),
        (",d,fc\n", ["column 1", "d", "fc"], {}),
        ("beam,,fc\n", ["beam", "column 2", "fc"], {}),
        ("beam,d,fc\nSeries one,,\n", NAMES, {}),
        ("", NUMBERED, {}),
        ("Shear tests\nOperator:,Bob\n", NUMBERED, {}),
    ],
)
def test_names_and_units(reading, top, names, units):
    read = reading(top + DATA)
    assert (list(read.table), read.units) == (names, units)
    assert read.table.iloc[:, 2].tolist() == [30.5, 41, 38.5]


@pytest.mark.parametrize("first", ["A0,,", "A0,n/a,-", "A0,90,failed", "A0,,28", "A0,lost,failed"])
def test_an_odd_first_row_is_still_data(reading, first):
    read = reading(f"beam,d,fc\n{first}\n{DATA}")
    assert (list(read.table), read.table["beam"][0]) == (NAMES, "A0")


def test_counting_under_the_names_is_data_only_among_whole_numbers(reading):
    top = "a,b,c,d,e\n1,2,3,4,5\n"
    assert len(reading(top + "2,3,5,7,9\n").table) == 2
    assert len(reading(top + "A1,3.5,5,7,9\n").table) == 1


def test_two_columns_under_keys_and_values(columns):
    assert columns("Operator,Bob\nArea,12.5\nt,F\n0,1.5\n1,2.5\n2,3\n") == {"t": [0, 1, 2], "F": [1.5, 2.5, 3]}
    assert columns("Area,12.5\nbeam,F\nA,1.5\nB,2.5\n") == {"beam": ["A", "B"], "F": [1.5, 2.5]}


def test_the_rows_can_be_given(reading):
    source = "beam,d,fc\nname,depth,strength\n" + DATA
    read = reading(source, header_row=1, units_row=2, last_row=4)
    assert (list(read.table), read.units["d"], len(read.table)) == (NAMES, "depth", 2)
    assert list(reading(DATA, header_row=1).table) == ["A1", "100", "30.5"]
    assert list(reading("0,1,2\n" + DATA, header_row=0).table["column 1"]) == ["0", "A1", "A2", "A3"]
    assert reading("beam,d,fc\n,mm,MPa\n" + DATA, header_row=1).units == {"d": "mm", "fc": "MPa"}


@pytest.mark.parametrize(("first", "second"), [("1,1", 1), ("1,-", None)])
def test_a_first_row_of_ones_is_data_and_not_units(columns, first, second):
    assert columns(f"x,y\n{first}\n2,3\n4,5\n") == {"x": [1, 2, 4], "y": [second, 3, 5]}


@pytest.mark.parametrize("none", ["", "-"])
@pytest.mark.parametrize("period", ["day", "month", "year"])
def test_a_period_beside_an_unknown_unit_is_a_unit(reading, none, period):
    read = reading(f"beam,d,fc\n{none},{period},ksc\n" + DATA)
    assert (list(read.table), read.units) == (NAMES, {"d": period, "fc": "ksc"})


def test_a_year_beside_other_names_is_a_name_and_not_a_unit(reading):
    assert list(reading("Details,Values\nyear,volume\n1871,1120\n1872,1160\n").table) == ["year", "volume"]
    assert reading("age,fc\nday,MPa\n7,21\n28,34\n").units == {"age": "day", "fc": "MPa"}

"""The shortcuts for long files must give what Python's csv module gives on one thread."""

import random
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from knotwise.reading import cells
from knotwise.reading.formats import delimited
from splr.errors import InputError

NAMES = ["id", "load", "age", "strain", "soil", "cast on"]
FIRST_NAMES = ["id", '"id"', '"the ""id"""', '"id\nno"', 'id 6"', '"id"s']


def long_file(seed):
    chance = random.Random(seed)
    separator, mark = chance.choice([",.", ";,", "\t.", "\t,", "|."])
    header = [FIRST_NAMES[seed % len(FIRST_NAMES)], *(f'"{name}"' if seed % 4 else name for name in NAMES[1:])]
    loads = [chance.randrange(100_000) / 100 for _ in range(1500)]
    rows = [
        [
            f"{row:05}",
            f"{load}".replace(".", mark),
            chance.choice(["7", "28", "90"]),
            f"{chance.gauss(0, 1):.4f}".replace(".", mark),
            chance.choice(["clay", "soft clay", "sand"]),
            f"{chance.randint(1, 28 if seed % 7 else 12):02}/{chance.randint(1, 12):02}/2021",
        ]
        for row, load in enumerate(loads)
    ]
    for odd in chance.sample(["", "n/a", "cracked", "<5", " 12 ", "5.", "1e3"], 3):
        chance.choice(rows)[chance.randint(1, 3)] = odd
    if seed % 5 == 0:
        for row in rows[chance.choice([0, 1000]) :: 3]:
            row[4] = '"dense\nsand"'
    for intruder in chance.sample([header, [], ["Second series"], ["1"] * 8], chance.randint(0, 2)):
        rows.insert(chance.randrange(100, 1400), intruder)
    title = chance.choice([[], [], [["Cube tests"], []]])
    units = chance.choice([[], [["-", "kN", "days", "%", "-", "-"]]])
    total = chance.choice([[], [["Total", f"{sum(loads):.2f}".replace(".", mark), "", "", "", ""]]])
    line_end = chance.choice(["\n", "\r\n"])
    return "".join(separator.join(row) + line_end for row in [*title, header, *units, *rows, *total])


def outcome(reading, source):
    try:
        found = reading(source)
    except InputError as error:
        return {"refusal": (type(error), str(error), vars(error))}
    return {field.name: getattr(found, field.name) for field in fields(found)}


@pytest.mark.parametrize("seed", range(30))
def test_blocks_and_threads_change_nothing(reading, monkeypatch, seed):
    source = long_file(seed)
    assert len(source) < delimited._SAMPLE
    expected = outcome(reading, source)
    monkeypatch.setattr(delimited, "_SAMPLE", len(source) - 1)
    monkeypatch.setattr(delimited, "_BLOCK", 2048)
    monkeypatch.setattr(cells, "_LONG", 0)
    found = outcome(reading, source)
    assert found.keys() == expected.keys()
    for part, value in expected.items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(found[part], value, check_exact=True)
        else:
            np.testing.assert_equal(found[part], value)


@pytest.mark.parametrize("header", ['"x","y', 'x","y', '"x","y""'])
def test_a_quotation_left_open_in_the_header_of_a_long_file_is_refused(reading, monkeypatch, header):
    monkeypatch.setattr(delimited, "_BLOCK", 2048)
    monkeypatch.setattr(delimited, "_SAMPLE", 5000)
    with pytest.raises(InputError, match="never closed"):
        reading(header + "\n" + "1,2\n" * 5000, separator=",")


@pytest.mark.parametrize("note", ['"a\nb"', '"""a""\n1,b"'])
def test_a_long_file_is_not_cut_inside_its_last_column(columns, monkeypatch, note):
    source = "x,note\n" + f"1,{note}\n" * 200
    expected = columns(source, separator=",")
    monkeypatch.setattr(delimited, "_SAMPLE", 500)
    for block in range(len(source) - 40, len(source) - 24):
        monkeypatch.setattr(delimited, "_BLOCK", block)
        assert columns(source, separator=",") == expected

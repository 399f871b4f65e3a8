import pytest

from knotwise.reading.formats import delimited, text
from splr.errors import InputError

TABLE = {"mix": ["A", "B", "C"], "w/c": [0.45, 0.5, 0.55], "fc": [41.5, 38, 30.25]}
CLEAN = "mix,w/c,fc\nA,0.45,41.5\nB,0.5,38\nC,0.55,30.25\n"
SAME_TABLE = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", " "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'mix,w/c,fc\nA,"0,45","41,5"\nB,"0,5",38\nC,"0,55","30,25"\n',
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "DOS end mark": CLEAN + "\x1a",
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "padded and quoted": CLEAN.replace("\nA,", '\n"A" ,').replace(",38", ', "38"'),
    "trailing separators": CLEAN.replace("\n", ",,\n") + ",,,,\n,,,,\n",
    "trailing separator on the data only": "mix,w/c,fc\nA,0.45,41.5,\nB,0.5,38,\nC,0.55,30.25,\n",
    "whole lines in quotes": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "Markdown": "| mix | w/c | fc |\n|:--|--:|---|\n| A | 0.45 | 41.5 |\n| B | .5 | 38 |\n| C | .55 | 30.25 |\n",
    "comments": "# rig 4, bay 2\n" + CLEAN.replace("\nB", "\n# recalibrated, 2, 3\nB"),
    "keywords": "#ID= 1,1,0\n#INFO= 1, m, 2\n#INFO= 2, MPa, 3\n#INFO= 3, MPa, 4\n" + CLEAN.replace(",", ";"),
    "commented header": "# " + CLEAN,
    "commented header and spaces": "# " + CLEAN.replace(",", " "),
    "tabs and spaces mixed": "mix w/c\tfc\nA 0.45\t41.5\nB\t0.5 38\nC  0.55\t\t30.25\n",
    "lined up with tabs": "mix\t\tw/c\tfc\nA\t\t0.45\t41.5\nB\t0.5\t\t38\nC\t0.55\t30.25\n",
    "long preamble": "".join(f"Setting {n} of the rig: {n}.5 Hz\n" for n in range(60)) + CLEAN,
}


@pytest.mark.parametrize("form", SAME_TABLE)
@pytest.mark.parametrize("long", [False, True])
def test_the_same_table_however_it_is_saved(columns, monkeypatch, form, long):
    if long:
        monkeypatch.setattr(text, "start_of", lambda utf8: str(utf8, "utf-8"))
        monkeypatch.setattr(delimited, "start_of", text.start_of)
        monkeypatch.setattr(delimited, "_SAMPLE", 0)
    assert columns(SAME_TABLE[form]) == TABLE


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("fc\n41,5\n38\n", {"fc": [41.5, 38]}),
        ("cube strength\n41.5\n", {"cube strength": [41.5]}),
        ("soil type\nsoft clay\ndense sand\n", {"soil type": ["soft clay", "dense sand"]}),
        ("a\tb\n1\t2", {"a": [1], "b": [2]}),
        ("soil,grade\nclay,A\n", {"soil": ["clay"], "grade": ["A"]}),
        ("1.5,2\n", {"column 1": [1.5], "column 2": [2]}),
        ("7\n8\n", {"column 1": [7, 8]}),
        ("tags,x\na;b,1\nc;d,2\n", {"tags": ["a;b", "c;d"], "x": [1, 2]}),
        ("ρ, %;fc, MPa\n1,5;30,5\n2,5;41,5\n", {"ρ, %": [1.5, 2.5], "fc, MPa": [30.5, 41.5]}),
        ("mix no\tfc\nMix 101\t2\nMix 102\t3\n", {"mix no": ["Mix 101", "Mix 102"], "fc": [2, 3]}),
        ('"load\n(kN)",note\n1,"a\n""b"", c"\n2,6" bar\n', {"load (kN)": [1, 2], "note": ['a "b", c', '6" bar']}),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", {"x": [1, 4, 6], "y": [2, 5, 7], "z": [3, None, 8]}),
        ("x,y\n1,2\n3,4,cracked\n5,6\n", {"x": [1, 3, 5], "y": [2, 4, 6], "column 3": [None, "cracked", None]}),
        ("bar,fy\n#3,420\n#4,415\n", {"bar": ["#3", "#4"], "fy": [420, 415]}),
    ],
)
def test_small_and_irregular_files(columns, source, expected):
    assert columns(source) == expected


def test_windows_text_is_decoded_and_other_encodings_are_an_option(columns):
    assert list(columns("Stütze;Fläche\n1;2\n".encode("cp1252"))) == ["Stütze", "Fläche"]
    assert list(columns("ρ,τ\n1,2\n".encode("gbk"), encoding="gbk")) == ["ρ", "τ"]
    with pytest.raises(InputError, match="not utf-8 text"):
        columns("ρ,τ\n1,2\n".encode("gbk"), encoding="utf-8")


def test_windows_text_is_never_assumed_in_silence(reading):
    source = "směs;fc\n1;2\n".encode("cp1250")
    assert "set the encoding" in " ".join(reading(source).notes)
    assert not reading(source, encoding="cp1250").notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("symbol", "é½×±€µ°")
def test_text_full_of_symbols_is_decoded(columns, encoding, symbol):
    assert columns(f"x,mark\n1,{symbol}\n2,{symbol}\n".encode(encoding)) == {"x": [1, 2], "mark": [symbol] * 2}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_lone_accent_counts_wherever_it_stands(columns, monkeypatch, encoding):
    monkeypatch.setattr(text, "_BLOCK", 8)
    for rows in range(3, 11):
        assert columns(("x,soil\n" + "1,clay\n" * rows + "2,Löß\n").encode(encoding))["soil"][-1] == "Löß"


@pytest.mark.parametrize(("name", "encoding"), [("прочность", "cp1251"), ("强度", "gbk"), ("αντοχή", "cp1253")])
def test_another_script_is_refused_rather_than_garbled(reading, name, encoding):
    with pytest.raises(InputError, match="set the encoding"):
        reading(f"x;{name}\n1;2\n".encode(encoding))


def test_a_long_file_keeps_its_row_numbers(reading):
    lines = [f"{row},{row / 8},soft clay" for row in range(3, 20_000)]
    lines[9000] = ""
    lines[15_000] = "1,5,2,soft clay"
    read = reading("Title\nrow,x,soil\n" + "\n".join(lines) + "\nChecked by the lab\n")
    assert (read.table["row"] == read.source_rows).all()
    assert read.left_out["row"].tolist() == [1, 9003, 15_003, 20_000]


def test_a_long_even_file_with_one_broken_line_deep_inside(reading):
    lines = [f'{row},"{row},5",clay' for row in range(2, 120_000)]
    lines[60_000] = "1,2,3,4,clay"
    read = reading("row,x,soil\n" + "\n".join(lines))
    assert (read.table["x"] == read.source_rows + 0.5).all()
    assert read.left_out["row"].tolist() == [60_002]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x,y,z\n1,2,3\n4,5,6\n7,8", "middle of row 4.*cut off"),
        ("x y z\n1 2 3\n4 5 6\n7 8 9\n7 8", "middle of row 5.*cut off"),
        ('x,y\n1,"a\n2,b\n3,c\n', "quotation mark in row 2"),
        ("x,y\n" + "1,a\n" * 60_000 + '2,"b\n3,c\n', "quotation mark in row 60002"),
        ("x,y\n1,5,2,25\n3,5,4,75\n", "Row 2 .* one value for each column"),
        ("x,y\n", "only a header"),
        (" \n\n", "empty"),
        (",,\n,,\n", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_text_is_refused_with_the_cause(reading, source, cause):
    with pytest.raises(InputError, match=cause):
        reading(source)


def test_a_torn_last_row_can_be_skipped(columns):
    assert columns("x,y,z\n1,2,3\n4,5,6\n7,8", skip_rows=[4])["z"] == [3, 6]

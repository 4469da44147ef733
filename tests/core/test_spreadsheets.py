import contextlib

import numpy as np
import pytest

from luxpano.core.errors import InputError
from luxpano.core.spreadsheets import read_names, read_table, write_csv

COLUMNS = {"name": ("scene",), "lux": ("Ev",), "x": (), "X": ()}


def table(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return read_table(path, COLUMNS, required=["name"])


@pytest.mark.parametrize(
    "text",
    [
        "name,lux,x\nhall,1234,0.31\n",
        "\ufeffScene;EV [lx];x\r\n\r\nhall;1.234;0,31\r\n;;\r\n",
        'sep=,\nScene\nMeasured by,us\n\n NAME , Ev, x, note\nhall, "1,234", 0.31, dim\n',
        "name\tlux\tx\r\t(lx)\t\rhall\t1\u202f234\t3,1e-1",
        "x,X,lux,name,scene\n.31,7,1234.0,hall,other\n",
    ],
)
def test_ordinary_forms_read_alike(tmp_path, text):
    (row,) = table(tmp_path, text)
    assert (row.text("name"), row.number("lux"), row.number("x")) == ("hall", 1234, 0.31)


@pytest.mark.parametrize("text", ["name,Ev (fc)\nhall,3\n", "name,Ev\n,fc\nhall,3\n"])
def test_units_are_kept(tmp_path, text):
    assert table(tmp_path, text)[0].units == {"lux": "fc"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name;lux\nhall;1.234\n", "line 2.*may mean 1.234 or 1234"),
        ("name,lux\nhall,12,5\n", "line 2: more cells"),
        ("name,lux\nhall,NaN\n", "line 2.*not a number"),
        ("name,lux\nhall,1e999\n", "not a number"),
        ("name,lux\n", "no rows"),
        ("room,lux\nhall,3\n", "no header line names name"),
        ("name,lux,LUX\nhall,1,2\n", "two columns"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table(tmp_path, text)[0].number("lux")


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    names = ["=1+1", 'a,"b"', "-x", "007"]
    write_csv(tmp_path / "out.csv", [{"name": name, "lux": -1.5} for name in names])
    assert "\n'=1+1,-1.5\n" in (tmp_path / "out.csv").read_text()
    assert [row.text("name") for row in read_table(tmp_path / "out.csv", COLUMNS)] == names


def test_names(tmp_path):
    (tmp_path / "list.txt").write_bytes(b'\xef\xbb\xbf# test split\r\n hall \r\n\r\n"a b";\r\n')
    assert read_names(tmp_path / "list.txt") == ["hall", "a b"]


def test_fuzzed_tables_are_read_or_refused(tmp_path):
    random = np.random.default_rng(0)
    pieces = ["name", "lux", "x", *',,;\t\n\n"()[]#-.e10 \0\r']
    numbers = []
    for _ in range(300):
        with contextlib.suppress(InputError):
            rows = table(tmp_path, "name,lux\na,1" + "".join(random.choice(pieces, random.integers(12))))
            numbers += [row.number("lux") for row in rows]
    assert numbers
    assert np.isfinite(numbers).all()

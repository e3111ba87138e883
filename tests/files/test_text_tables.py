"""Each way of saving a table gives the clean file's context, or a message that names the cause."""

import csv
import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ctxverify as cv
from ctxverify.files.numerals import parse_block

TERNARY = [[1, 0, -1], [0, 1, 1], [-1, -1, 0], [1, 1, 1], [0, 0, -1], [-1, 1, 0]]
REAL = [[0.5, -1.25, 3], [1e-7, 2.5, 0.1], [-0.3, 1200.75, 2], [4, 0, -1], [0.25, 7.125, 1e20], [1, 2, 3]]
Y = [1, 0, 0, 1, 1, 0]


def format_with_savetxt(frame, **options):
    np.savetxt(stream := io.StringIO(), frame.to_numpy(), **options)
    return stream.getvalue()


def format_as_csv(frame, **options):
    return frame.to_csv(index=False, **options)


def number_columns(frame):
    return frame.set_axis(range(4), axis=1)


FORMS = {
    "clean": format_as_csv,
    "no header": lambda f: format_as_csv(f, header=False),
    "tabs": lambda f: format_as_csv(f, sep="\t"),
    "bars": lambda f: format_as_csv(f, sep="|"),
    "spaces after commas": lambda f: format_as_csv(f).replace(",", ", "),
    "aligned": lambda f: format_as_csv(f, sep=" ").replace(" ", "   ").replace("\n", "\n  "),
    "savetxt": format_with_savetxt,
    "savetxt with commas and a header": lambda f: format_with_savetxt(f, delimiter=",", header="a,b,c,label"),
    "savetxt with a header of another separator": lambda f: format_with_savetxt(
        f.iloc[:, [3, 0, 1, 2]], header="y,a,b,c"
    ),
    "pandas index": lambda f: f.to_csv(),
    "pandas index after a shuffle": lambda f: f.set_axis([7, 3, 9, 1, 0, 4]).to_csv(),
    "pandas index saved twice": lambda f: f.reset_index(names="Unnamed: 0").to_csv(),
    "pandas with no names": lambda f: number_columns(f).to_csv(),
    "pandas with no names or index": lambda f: format_as_csv(number_columns(f)),
    "pandas with numbers and a target": lambda f: format_as_csv(f.set_axis([0, 1, 2, "target"], axis=1)),
    "R": lambda f: f.set_axis(list("123456")).to_csv(quoting=csv.QUOTE_NONNUMERIC),
    "R without a corner": lambda f: f.set_axis(range(1, 7)).to_csv(sep=" ", index_label=False),
    "Excel": lambda f: "\ufeff" + format_as_csv(f, sep=";", decimal=",", lineterminator="\r\n"),
    "Excel's sep line": lambda f: "sep=;\n" + format_as_csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: format_as_csv(f, decimal=","),
    "all quoted": lambda f: format_as_csv(f, quoting=csv.QUOTE_ALL),
    "old Mac line ends": lambda f: format_as_csv(f, lineterminator="\r"),
    "a title": lambda f: "Run 7, second try\n\n" + format_as_csv(f),
    "a title that says y": lambda f: "Inputs x, y\n" + format_as_csv(f),
    "a padded title": lambda f: "Results,,,\n,,,\n" + format_as_csv(f),
    "a row of units": lambda f: format_as_csv(f).replace("\n", "\ncm,cm,kg,-\n", 1),
    "empty rows": lambda f: format_as_csv(f).replace("\n", "\n\n,,,\n"),
    "comments": lambda f: format_as_csv(f).replace("\n", "\n# checked\n"),
    "empty margins": lambda f: "".join(f",{line},,\n" for line in format_as_csv(f).splitlines()),
    "plus signs": lambda f: format_as_csv(f.astype(float), float_format="%+.17g"),
    "floats": lambda f: format_as_csv(f.astype(float)),
    "typeset minus": lambda f: format_as_csv(f).replace("-", "−"),
    "labels of ±1": lambda f: format_as_csv(f.assign(label=2 * f.label - 1)),
    "true and false": lambda f: format_as_csv(f.astype({"label": bool})),
    "label first": lambda f: format_as_csv(f[["label", "a", "b", "c"]]),
    "capitals": lambda f: format_as_csv(f[["a", "label", "b", "c"]].rename(columns={"label": "Y"})),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("family", "x"), [("bp", TERNARY), ("affine", REAL)])
def test_dialect_gives_the_same_context(saved, form, family, x):
    frame = pd.DataFrame(x, columns=["a", "b", "c"]).assign(label=Y)
    context = cv.read_context(saved(FORMS[form](frame)), family)
    assert (context.x.tolist(), context.y.tolist()) == (x, Y)


REFUSED = {
    "outside -1, 0, 1": ("bp", "title\n\na,b,y\n1,0,1\n1,2,0\n", r"row 5, column 2 \('b'\): 2 is not -1, 0 or 1"),
    "ragged": ("bp", "1,0,1\n1,0\n0,1,1\n", "row 2, column 3: this row has 2 values, but others have 3"),
    "a long first row": ("bp", "1,0,1,1\n1,0,1\n0,1,1\n", "row 1, column 4"),
    "NaN": ("affine", "1,0,1\n0.5,NaN,1\n", "row 2, column 2: 'NaN' is not a finite"),
    "a gap": ("bp", "1,0,1\n1,,1\n", "row 2, column 2: the cell is empty"),
    "a gap in a first row that counts": ("bp", "0,,1\n1,0,1\n1,1,0\n", "row 1, column 2: the cell is empty"),
    "a word in the first row": ("bp", "0,1,oops\n1,0,1\n1,1,0\n", "row 1, column 3"),
    "a word under the header": ("affine", "a,y\nsome,none!\n1,0\n", "row 2, column 1"),
    "an Excel error": ("affine", "1,0,1\n#DIV/0!,0,1\n", "row 2, column 1"),
    "labels y and n": ("bp", "a,b,label\n1,0,y\n1,1,y\n", "row 2, column 3"),
    "true as an input": ("bp", "a,y\nTrue,1\n", "row 2, column 1"),
    "mixed labels": ("bp", "1,0,1\n1,0,0\n1,1,-1\n", "row 3, column 3: both 0 and -1"),
    "a third class": ("affine", "1.5,0\n2.5,2\n", "row 2, column 2: 2(.0)? is no label"),
    "a row of totals": ("bp", "a,b,y\n1,0,1\nTotal,0,1\n", "row 3, column 1"),
    "a repeated header": ("bp", "a,y\n1,1\na,y\n1,1\n", "row 3, column 1"),
    "an empty label column": ("bp", "a,b,target\n1,1,\n0,1,\n", "row 2, column 3.*the cell is empty"),
    "two labels": ("bp", "y,a,label\n1,1,0\n", "is the label 'y' or 'label'"),
    "a label by another name": ("bp", "class,a,b\n1,1,0\n", "is the label 'class' or 'b'"),
    "a label first with no name": ("bp", "0,1,-1\n1,-1,1\n" * 4, "first or last"),
    "an index with no name": ("affine", "0,.5,1\n1,.5,1\n2,.5,0\n3,.5,1\n", "feature or row numbers"),
    "thousands or decimals": ("affine", "1,234;1\n2,500;0\n", "decimal mark or a thousands separator"),
    "both marks": ("affine", "1,5;1\n2.5;0\n", "use one decimal mark"),
    "a huge exponent": ("affine", "1e999999999,1\n", "row 1, column 1.*past the limit"),
    "past the doubles": ("affine", "1e400,1\n", "--numbers decimal"),
    "nothing": ("bp", "\n\n", "no data"),
    "rare white space": ("bp", "\x1d\n\u2003\n", "no row holds numbers"),
    "prose": ("bp", "Dear reader\nthis is no table\n", "no row holds numbers"),
    "one column": ("bp", "1\n0\n", "only one column"),
    "JSON": ("bp", '{"x": [[1]], "y": [1]}', "end its name in .json"),
    "UTF-16": ("bp", "1,1\n".encode("utf-16"), "not UTF-8"),
    "no family": (None, "1,1\n", "--family"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_error_names_the_cause(saved, case):
    family, text, message = REFUSED[case]
    with pytest.raises(cv.InputError, match=rf"data\.csv.*{message}"):
        cv.read_context(saved(text), family)


def test_consecutive_integers_below_a_header_are_data(saved):
    assert cv.read_context(saved("label,a,b\n0,1,2\n1,5,5\n"), "affine").x.tolist() == [[1, 2], [5, 5]]


def test_a_coordinate_may_be_named_y(saved):
    assert cv.read_context(saved("x,y,label\n1,2.5,0\n"), "affine").x.tolist() == [[1, 2.5]]


def test_blocks_of_different_dtypes_concatenate_exactly(saved):
    special = {5_000: "0.1", 20_000: "1/3", 39_999: str(2**53 + 1)}
    text = "".join(f"{special.get(row, -1)},1\n" for row in range(40_000))
    column = cv.read_context(saved(text), "affine").x[:, 0].tolist()
    expected = {5_000: Fraction(0.1), 20_000: Fraction(1, 3), 39_999: 2**53 + 1}
    assert {row: value for row, value in enumerate(column) if value != -1} == expected


def test_an_error_in_a_late_block_has_its_row(saved):
    with pytest.raises(cv.InputError, match="row 30001, column 2"):
        cv.read_context(saved("1,0,1\n" * 30_000 + "1,1-,1\n"), "bp")


CELLS = st.one_of(
    st.sampled_from(["1", "-1", "0", "1.0", "-1.0", ".0", "--1", "-", "", "1.0.0", "10", "1,1", "1\n1", "q", "[1]"]),
    st.text("0123456789-+.e ", max_size=4),
    st.floats(allow_nan=False).map(repr),
    st.integers(-(2**65), 2**65).map(str),
    st.from_regex(r"-?[0-9]\.[0-9]{15,40}(e-?[0-9]{1,2})?", fullmatch=True),
)


@given(st.lists(CELLS, min_size=2, max_size=2), st.booleans())
def test_block_parser_agrees_with_python_or_returns_none(cells, exact):
    block = parse_block(",".join(cells), (1, 2), exact)
    if block is not None:
        as_written = block.dtype.kind == "i"
        expected = [Fraction(cell) if as_written or cell.strip("- ").isdigit() else float(cell) for cell in cells]
        assert block.tolist() == [expected]
        assert as_written or not exact


def test_block_parser_rounds_as_python_does():
    rng = np.random.default_rng(0)
    halfway = [(Fraction(v) + Fraction(np.nextafter(v, 2))) / 2 for v in rng.uniform(0.5, 1, 300).tolist()]
    cells = [f"0.{int(value * 10**60) + nudge}" for value in halfway for nudge in (-1, 0, 1)] + ["4.9e-324"]
    assert parse_block(",".join(cells), (1, len(cells)), False).tolist() == [list(map(float, cells))]

import io
import re
import zipfile

import openpyxl
import pytest

from diskcarm.errors import InputError


def workbook(*rows, merges=(), edit=lambda xml: xml):
    book, saved, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)))
    return edited.getvalue()


def test_a_merged_cell_fills_its_range_but_a_title_stays_one(load):
    rows = [
        [None, "Staff"],
        [None, "size", "a", "b"],
        [None, 1, "x"],
        [None, 2],
        [None, 3, "y", "z"],
        [None, 4, None, "z"],
        [None, "Total", None, 9],
        [None, "Source: us"],
    ]
    table = load(workbook(*rows, merges=["B1:D1", "C3:D4", "C5:C6", "B7:C7", "B8:D8"]), "a.xlsx")
    assert table.columns == {"size": [1, 2, 3, 4], "a": [*"xxyy"], "b": [*"xxzz"]}


def test_merged_names_join_those_below(load):
    rows = [["Before", None, "After", None, "label"], ["low", "high"] * 2, *[[0, 1, 2, 3, "x"]] * 2]
    table = load(workbook(*rows, merges=["A1:B1", "C1:D1", "E1:E2"]), "a.xlsx")
    assert table.names == ["Before low", "Before high", "After low", "After high", "label"]
    assert len(table.rows) == 2


FORMULAS = ["size", "double"], [1, "=A2*2"], [2, "=A3*2"]


@pytest.mark.parametrize("stored", [b"", b"<v/>", b"<v></v>", b"<v>0</v>"])
def test_formulas_without_saved_values_stop(load, stored):
    content = workbook(*FORMULAS, edit=lambda xml: re.sub(rb"<v ?/>|<v></v>", stored, xml))
    with pytest.raises(InputError, match=r"column 'double' .* never saved.* --na '#UNSAVED!'"):
        load(content, "a.xlsx")
    assert load(content, "a.xlsx", na="#UNSAVED!").rows == [(1, None), (2, None)]


def test_rows_of_nothing_but_unsaved_formulas_are_not_lost(load):
    with pytest.raises(InputError, match="never saved"):
        load(workbook(["a", "b"], [1, 2], ["=A2", "=B2"]), "a.xlsx")


def test_saved_values_of_formulas_are_read_even_if_empty(load):
    def edit(xml):
        xml = re.sub(rb'"B2">(<f>.*?</f>)<v.*?</c>', rb'"B2" t="str">\1<v></v></c>', xml)
        return re.sub(rb'("B3"><f>.*?</f>)<v.*?</c>', rb"\1<v>4</v></c>", xml)

    assert load(workbook(*FORMULAS, edit=edit), "a.xlsx").rows == [(1, None), (2, 4)]


def test_an_unsaved_total_is_skipped_and_errors_are_counted(load):
    rows = ["a", "n"], ["x", 1], ["y", "#DIV/0!"], ["z", 2], ["Total", "=SUM(B2:B4)"]
    table = load(workbook(*rows), "a.xlsx")
    assert table.rows == [("x", 1), ("y", None), ("z", 2)]
    assert "1 cell with the error #DIV/0!" in table.notes


def test_skip_footer_and_lines_in_one_column(load):
    content = workbook(["a;b"], ["1;x"], ["2;y"], ["made;by;us"])
    with pytest.raises(InputError, match="--delimiter 'semicolon'"):
        load(content, "a.xlsx")
    assert load(content, "a.xlsx", delimiter=";", skip_footer=1).rows == [(1, "x"), (2, "y")]


def test_hidden_sheets_are_numbered_too(load, tmp_path):
    book = openpyxl.Workbook()
    for name in "two", "three":
        book.create_sheet(name).append([name])
    book.worksheets[0].sheet_state = "hidden"
    book.save(path := tmp_path / "a.xlsx")
    assert load(path, sheet=2).names == ["two"]


def test_merged_cells_of_open_document(load):
    def cell(text, more=""):
        start = f'<table:table-cell office:value-type="string" {more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("a") + cell("b"),
        cell("p") + cell("x", 'table:number-rows-spanned="2"'),
        cell("q") + "<table:covered-table-cell/>",
    ]
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{each}="{urn}:{each}:1.0"' for each in ("office", "table", "text"))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert load(content.getvalue(), "a.ods").rows == [("p", "x"), ("q", "x")]


def test_only_a_damaged_workbook_is_called_so(load):
    content = workbook(["a", "b"], [1, 2])
    with pytest.raises(InputError, match="damaged"):
        load(content[:-30], "a.xlsx")
    other_times = re.sub(rb"(?s)(PK\x03\x04.{6})..", rb"\1\0\0", content)
    with pytest.raises(InputError, match=r"intact.* save it again"):
        load(other_times, "a.xlsx")


def test_a_wrong_suffix(load):
    assert load("size\tlabel\n1\tyes\n", "a.xls").rows == [(1, "yes")]
    assert load(workbook(["a", "b"], [1, 2]), "a.csv").rows == [(1, 2)]
    with pytest.raises(InputError, match="is HTML"):
        load("<html><table><tr><td>a</td></tr></table></html>", "a.xls")
    with pytest.raises(InputError, match="--encoding"):
        load("a\tb\n".encode("utf-16"), "a.xls")

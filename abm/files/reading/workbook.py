"""Choose a sheet of an Excel workbook, check that its cells hold values, and write it as CSV."""

import csv
import io
import re
import warnings
import zipfile
from contextlib import closing
from xml.etree.ElementTree import Element, iterparse

import openpyxl
from openpyxl.worksheet._read_only import ReadOnlyWorksheet

from abm.errors import InputError
from abm.files.reading.cells import fold
from abm.files.reading.input_file import InputFile

MAX_SHEET_CELLS = 100_000_000
# The end of a formula, as `</f>` or `<f .../>`, with no value after it; or a formula whose tag has
# a prefix. Each case starts with the letter f, because a search for that is fast.
_FORMULA_WITHOUT_VALUE = re.compile(rb"f(?:(?<=/f)>|(?<=<f) [^>]*/>|(?<=:f)[> ])(?!<v>[^<])")
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def sheet_as_csv(file: InputFile, wanted: str | None) -> tuple[str, str]:
    """Return the title and the text of the sheet that is wanted, usual, or the only one."""
    try:
        with warnings.catch_warnings(action="ignore"), file.open_bytes() as stream:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                sheet = _choose_sheet(book.worksheets, wanted, file)
                _check_cells(sheet, file)
                return sheet.title, _as_csv(sheet)
    except InputError:
        raise
    except Exception as problem:  # openpyxl has no common class for the faults of a file
        cause = f"is not an .xlsx workbook ({problem}); save it as .xlsx or CSV, or unpack it"
        raise file.error(cause) from None


def _choose_sheet(
    sheets: list[ReadOnlyWorksheet], wanted: str | None, file: InputFile
) -> ReadOnlyWorksheet:
    usual = ["nodes", "vertices"] if file.keyword_prefix else ["edges"]
    found = [
        sheet for sheet in sheets if fold(sheet.title) in ([fold(wanted)] if wanted else usual)
    ]
    if not (found or wanted):
        found = [sheet for sheet in sheets if _count_cells(sheet)]
    if len(found) != 1:
        keyword = f"{file.keyword_prefix}sheet"
        choices = {f'you mean "{sheet.title}"': {keyword: sheet.title} for sheet in sheets}
        raise file.question(f'has no sheet "{wanted}"' if wanted else "needs a sheet", choices)
    if _count_cells(found[0]) > MAX_SHEET_CELLS:
        raise file.error(f"has a sheet of more than {MAX_SHEET_CELLS:,} cells; save it as CSV")
    return found[0]


def _count_cells(sheet: ReadOnlyWorksheet) -> int:
    if (sheet.max_row or 1) > 1:
        return sheet.max_row * sheet.max_column
    sheet.reset_dimensions()  # some programs do not record a sheet's size
    widths = list(map(len, sheet.values))
    return len(widths) * max(widths, default=0)


def _check_cells(sheet: ReadOnlyWorksheet, file: InputFile) -> None:
    """Refuse a cell that holds an error, or a formula whose result was never stored.

    openpyxl gives such a formula as a blank, so this looks at the sheet's XML.
    """
    with zipfile.ZipFile(file.path) as archive:
        # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate on opening.
        books = [name for name in archive.namelist() if name.endswith("workbook.xml")]
        zero_is_unknown = any(_NEVER_CALCULATED.search(archive.read(name)) for name in books)
        if not _may_have_faults(archive.read(sheet._worksheet_path), zero_is_unknown):
            return
        # In a node table, #N/A is how a look-up says that someone gave no answer.
        allowed_error = "#N/A" if file.keyword_prefix else None
        with archive.open(sheet._worksheet_path) as stream:
            for _, row in iterparse(stream):
                if not row.tag.endswith("}row"):
                    continue
                for cell in row:
                    if fault := _fault(cell, zero_is_unknown, allowed_error):
                        place = f'sheet "{sheet.title}", cell {cell.get("r", "without a name")}'
                        raise InputError(f"{file.path}, {place}: {fault}")
                row.clear()


def _may_have_faults(xml: bytes, zero_is_unknown: bool) -> bool:
    """A quick search, which spares most sheets the slow look at each cell."""
    has_error = b't="e"' in xml or b"t='e'" in xml
    has_unknown_zero = zero_is_unknown and b"</f><v>0</v>" in xml
    return has_error or has_unknown_zero or _FORMULA_WITHOUT_VALUE.search(xml) is not None


def _fault(cell: Element, zero_is_unknown: bool, allowed_error: str | None) -> str:
    """Say what is wrong with a cell, if anything. In the XML, `f` is a formula and `v` a value."""
    namespace, kind = cell.tag.removesuffix("c"), cell.get("t")
    value = cell.findtext(f"{namespace}v")
    if kind == "e" and value != allowed_error:
        return f"holds the error {value!s:.20}; correct the cell, or empty it"
    if cell.find(f"{namespace}f") is None:
        return ""
    is_empty_text = kind == "str" and value == ""  # the result of a formula such as =IF(A1, 1, "")
    if (not value and not is_empty_text) or (zero_is_unknown and value == "0"):
        return "holds a formula that was never calculated; open the workbook in Excel and save it"
    return ""


def _as_csv(sheet: ReadOnlyWorksheet) -> str:
    sheet.reset_dimensions()  # the recorded size may be too small
    rows = []
    for values in sheet.values:
        row = list(map(_as_stored, values))
        while row and row[-1] in (None, ""):
            row.pop()
        rows.append(row)
    text, width = io.StringIO(), max(map(len, rows), default=0)
    csv.writer(text).writerows(row + [None] * (width - len(row)) for row in rows)
    return text.getvalue()


def _as_stored(cell: object) -> object:
    """Excel keeps 15 digits of a number, so a longer one must not pass for an exact id."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return f"{cell:.14E}" if isinstance(cell, int) and abs(cell) >= 10**15 else cell

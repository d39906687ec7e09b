"""Finding the header among the first rows of a sheet or a delimited file.

A row that is clearly no data is skipped and counted in a note. A doubtful one raises an error that
names the option to give.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from diskcarm.errors import InputError, counted, listed
from diskcarm.limits import MAX_COLUMNS
from diskcarm.options.parsers import DELIMITERS
from diskcarm.sources.files.body import Body
from diskcarm.sources.files.dialect import COMMENT_MARKS, CsvDialect, usual_width
from diskcarm.sources.files.likeness import Likeness
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import Batch, RawTable, Row, in_batches, no_rows, too_wide

HEAD_ROWS = 1_000
HEAD_CHARACTERS = 2**20
MAX_TITLE_ROWS = 100
_MARKS = "::", *"\t;|,^~¦§\x01:", "  ", " "
_MEASURE = "[kcmµn]?(?:[gmlLsVAWJN]|Wh|Hz|Pa|mol)[23²³]?|h|min|sec|years|days|lbs?|ppm|hPa|bar"
_UNIT = rf"[\[(]?(?:(?:{_MEASURE}|EUR|USD|GBP|CHF|JPY|[%$€£¥]|°[CF]?)(?:/|(?!\w)))+[\])]?|-"
_ANNOTATIONS = {
    "line of dashes": [r"[-+=: ]*(?:---|===)[-+=: ]*"],
    "row of units": [_UNIT],
    "type or role line": [  # as in the .tab files of the Orange toolkit
        r"[cdst]|continuous|discrete|string|time|.+ .+",
        r"(?:(?:class|meta|ignore|weight)(?: \S+=\S+)* ?)+",
    ],
}


def table_of_rows(file: DataFile, all_rows: Callable[[], Iterator[Row]]) -> RawTable:
    """A table of rows that are already split into cells, as a sheet's and a JSON grid's are."""
    end = None
    if footer := file.reading.skip_footer:
        end = max([footer, *(row.line for row in all_rows() if row.filled)]) - footer
    body = find_header(file, islice(all_rows(), end))

    def batches() -> Iterator[Batch]:
        return body.without_footer(in_batches(body.cells(islice(all_rows(), end))))

    return RawTable(file.description, body.names, batches, delimiter="")


def find_header(file: DataFile, all_rows: Iterator[Row], expected: bool = True) -> Body:
    rows, size, skipped = list[Row](), 0, file.reading.skip_rows or 0
    for row in islice((row for row in all_rows if row.line > skipped and row.filled), HEAD_ROWS):
        rows.append(row)
        size += len(row.cells) + sum(map(len, row.cells))
        if size > HEAD_CHARACTERS and len(rows) > 2:
            break
    if not rows:
        raise no_rows(file.description + " below --skip-rows" * bool(skipped))
    width = max(row.reach for row in rows)
    rows = [row._replace(cells=file.padded(row.cells, width)) for row in rows]
    return _Head(file, rows).body(expected)


class _Head:
    """The first non-empty rows of a file, without any titles above the header."""

    def __init__(self, file: DataFile, rows: list[Row]) -> None:
        self.file, self.reading, self.rows = file, file.reading, rows
        self.inner = self._inner_dialect()
        self.rows = rows = list(map(self.inner.split_again, rows)) if self.inner else rows
        self.width = usual_width(rows)
        usual = [row for row in rows if len(row.cells) == self.width] or rows
        self.reach, self.filled = max(row.reach for row in usual), max(row.filled for row in usual)
        places = range(MAX_TITLE_ROWS if self.reading.skip_rows is None else 0)
        if titles := next((place for place in places if not self._is_title(place)), 0):
            skipped, self.rows = counted(titles, "title or comment line"), rows[titles:]
            file.notes.append(f"skipped {skipped} above line {rows[titles].line}")

    def body(self, expected: bool) -> Body:
        first = self.rows[0]
        if first.reach > MAX_COLUMNS:
            raise too_wide(self.file.description, first.reach)
        like, fields = Likeness(self.rows), list(range(len(first.cells)))
        if self.reading.no_header or not self._is_header(like, expected):
            return Body(self.file, [""] * len(fields), fields, first.line, [], self.inner)
        names, count = self._names()
        above, below = self.rows[:count], self.rows[count:]
        usual = [row for row in below if len(row.cells) == self.width]
        kept = [n for n, name in enumerate(names) if name or any(row.at(n) for row in usual)]
        copies = [] if like.recurring > like.unexpected else [row.cells for row in above]
        body = Body(self.file, names, kept, above[-1].last_line + 1, copies, self.inner)
        if len(usual) > max(1, 0.9 * len(below)) and any(body.misfits(r.cells) for r in usual):
            longer = "--row-names if their first is the row's name"
            way = longer if self.width > len(names) else "--format ragged if they omit their last"
            raise self._doubt(
                f"line {first.line} has {counted(len(names), 'field')}, but those below have"
                f" {self.width}; give {way}, --skip-rows {first.last_line} if it is a title,"
                " with --no-header if no names follow, or --delimiter, --quote or --decimal"
            )
        apart = (row for before, row in pairwise(usual) if row.line > before.last_line + 1)
        for row in islice(apart if self.reading.skip_footer is None else (), 5):
            if (
                row.filled > 1
                and row.cells not in copies
                and self._are_names([row, *usual[: usual.index(row)]])
            ):
                raise self._doubt(
                    f"another table seems to start at line {row.line}; give --skip-rows"
                    f" {row.line - 1} to read that, or --skip-footer N to drop the last N lines"
                    " (0 if it is data)"
                )
        return body

    def _inner_dialect(self) -> CsvDialect | None:
        """How to split the first column if it holds whole lines, as a spreadsheet's may."""
        given, whole = self.reading.delimiter, [row.cells[0] for row in self.rows if row.reach == 1]
        if len(whole) <= max(1, 0.9 * len(self.rows)) or given == DELIMITERS["none"]:
            return None
        named = self.rows[0].filled
        fitting = (sum(cell.count(mark) + 1 == named for cell in whole) for mark in "\t;|,")
        if named == usual_width(self.rows) > 1 and not given and max(fitting) < 0.8 * len(whole):
            return None  # a real table, whose other columns are mostly empty
        for mark in filter(None, (given, *_MARKS)):
            usual = sum(mark in cell for cell in whole) >= 0.8 * len(whole)
            if usual and mark == given:
                return CsvDialect(mark, '"')
            if usual and (mark in whole[0] or mark not in (" ", ":", self.reading.decimal)):
                name = next((name for name, each in DELIMITERS.items() if each == mark), mark)
                raise self._doubt(
                    f"its one column looks like several; give --delimiter {name!r} to split it,"
                    " --format basket if it lists items, or --delimiter none if it is one"
                )
        return None

    def _is_title(self, place: int) -> bool:
        row, full = self.rows[place], self._next_full(place + 1)
        padded, is_comment = len(row.cells) == self.width, row.cells[0].startswith(COMMENT_MARKS)
        if full is None or (padded and self.reading.no_header):
            return False
        if row.cells == self.rows[full].cells:  # it is the header, and is repeated below
            return False
        set_apart = any(b.line > a.last_line + 1 for a, b in pairwise(self.rows[place : full + 1]))
        if not padded and (is_comment or (len(row.cells) == 1 and (self.reach > 2 or set_apart))):
            return True
        # Any other row is a title only if a row of names follows. Else it may be the header.
        as_wide = padded and self._next_full(place) == place
        if not (set_apart or is_comment) and (as_wide or (self.reading.header_rows or 1) > 1):
            return False
        if (names := Likeness(self.rows[full:])).like_data:
            return False
        if as_wide or not (padded or set_apart or row.filled == 1):
            return names.over_numeric > 0
        return set_apart or is_comment or row.filled == 1 or row.cells[0].endswith(":")

    def _next_full(self, start: int) -> int | None:
        """The place of the next row that could name all columns, or all but an index."""
        least = max(self.filled - 1, min(self.filled, 2))
        rows = enumerate(self.rows[start:], start)
        return next((n for n, row in rows if row.reach == self.reach and row.filled >= least), None)

    def _is_header(self, like: Likeness, expected: bool) -> bool:
        first, reading = self.rows[0], self.reading
        if reading.header_rows or reading.row_names or (expected and reading.skip_rows is not None):
            return True
        if not expected:
            return like.unexpected > like.like_data and (
                like.over_numeric > 0 or like.unexpected > 1
            )
        if like.like_data > like.recurring > like.unexpected and not like.over_numeric:
            self.file.notes.append(f"line {first.line} is data, so the columns are c1, c2, ...")
            return False
        values = {cell for row in self.rows if row.cells != first.cells for cell in row.cells}
        words = not (like.over_numeric or like.numeric)
        items = words and 2 * sum(cell in values for cell in first.cells if cell) > first.filled
        if items or like.like_data >= max(like.unexpected, 1):
            basket = ", or --format basket if each line lists items" * items
            raise self._doubt(
                f"line {first.line} looks like data rather than names; give --no-header if it is"
                f" data, {self._flags_for(1)} if it is the header{basket}"
            )
        return True

    def _names(self) -> tuple[list[str], int]:
        """The column names, and how many rows they take together with rows of units or types."""
        given, count = self.reading.header_rows, self.reading.header_rows or 1
        while (
            not given
            and _repeats_a_name(self.rows[count - 1])
            and self._names_numeric_columns(count)
        ):
            count += 1
        names = [""] * self.reading.row_names + _join_header_rows(self.rows[:count])
        if given:
            return names, count
        if count > 1:
            self.file.notes.append(f"joined {count} header rows; --header-rows says how many")
        count += self._annotations(count)
        gaps = sum(not name and any(row.at(n) for row in self.rows) for n, name in enumerate(names))
        has_gaps = gaps > (not names[0])  # pandas leaves its index unnamed
        for place in (has_gaps and self._next_full(count)) or count, count:
            if self._are_names(self.rows[place:], has_gaps):
                while self._are_names(self.rows[place + 1 :]):
                    place += 1
                line = self.rows[place].line
                raise self._doubt(
                    f"line {line} looks like names rather than data; give"
                    f" {self._flags_for(place + 1)} if the header ends there, --skip-rows"
                    f" {line - 1} if it starts there, or {self._flags_for(count)} if it is data"
                )
        if 2 * gaps > self.filled and self.reading.skip_rows is None:
            raise self._doubt(
                f"most columns have no name; give --skip-rows {self.rows[0].last_line} if line"
                f" {self.rows[0].line} is a title, or {self._flags_for(1)} if it is the header"
            )
        return names, count

    def _annotations(self, place: int) -> int:
        """How many rows from `place` on are dashes, units or types, and not data."""
        rows = self.rows[place:]
        for kind, patterns in _ANNOTATIONS.items():
            if len(rows) < len(patterns) or not all(map(Row.holds, rows, patterns)):
                continue
            if patterns != [_UNIT] or self._are_names(rows):  # "m" may be a category
                skipped = counted(len(patterns), kind)
                self.file.notes.append(f"skipped {skipped} from line {rows[0].line}")
                return len(patterns)
        return 0

    def _are_names(self, rows: list[Row], gaps: bool = False) -> bool:
        """Whether the first row looks like names. Below a header with `gaps`, weaker signs do."""
        if not rows or self.width == 1 or rows[0].reach > self.width:
            return False
        if (like := Likeness(rows)).like_data:
            return False
        unexpected = like.over_numeric > 0 or (like.unexpected > 1 and len(rows) > 4)
        return unexpected or like.numbered if gaps else unexpected and not like.numeric

    def _names_numeric_columns(self, place: int) -> bool:
        """Whether this row names columns of numeric cells. Over text, it might be data."""
        like = Likeness(self.rows[place:]) if self._are_names(self.rows[place:], True) else None
        return bool(like and (like.over_numeric or like.numbered))

    def _flags_for(self, rows: int) -> str:
        """The options that make the header the first `rows` of these rows."""
        above = self.rows[0].line - 1
        return f"--skip-rows {above} " * (above > 0) + f"--header-rows {rows}"

    def _doubt(self, what: str) -> InputError:
        cut = ((row.line, listed((cell[:30] for cell in row.cells), 6)) for row in self.rows[:3])
        lines = ", ".join(f"line {line} as [{cells}]" for line, cells in cut)
        return InputError(f"in {self.file.description}, {what}. It was read so: {lines}")


def _repeats_a_name(row: Row) -> bool:
    """Whether neighbours are equal, as when pandas or a merged cell names several columns."""
    return any(left == right != "" for left, right in pairwise(row.cells))


def _join_header_rows(rows: Sequence[Row]) -> list[str]:
    """Join header rows: `Before`, blank over `low`, `high` gives `Before low`, `Before high`."""
    columns: list[list[str]] = [[] for _ in range(max(len(row.cells) for row in rows))]
    for row in reversed(rows):
        left, spreads = "", not _repeats_a_name(row)
        for place, parts in enumerate(columns):
            left = row.at(place) or left
            parts.insert(0, left if spreads and any(parts) else row.at(place))
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in columns]

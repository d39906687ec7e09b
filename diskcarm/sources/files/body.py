"""The rows below a header. Each becomes a row of the table, a counted skip or an error."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from diskcarm.errors import InputError, counted
from diskcarm.sources.files.dialect import COMMENT_MARKS, CsvDialect
from diskcarm.sources.files.likeness import SAMPLE_ROWS, look_of, looks_numeric
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import Batch, Row

_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)
_FOOTNOTE = re.compile(
    r"\W{0,3}(?:(?:data )?sources?|(?:foot)?notes?) ?:.*"
    r"|\(?[0-9]+ (?:row|record)(?:s|\(s\))?(?: affected| selected| in set.*)?\)?\.?|[-+=]{5,}|```",
    re.IGNORECASE | re.DOTALL,
)
_SUMMARY = re.compile(r"(?:sub)?totals?\b.*|sum|average|mean|median|count", re.IGNORECASE)


@dataclass
class Body:
    file: DataFile
    header: list[str]
    """A name for each field of a row; all blank if the file has no header."""
    kept: list[int]
    """The places of the fields that become columns. A field with no name and no values does not."""
    first_line: int
    copies: list[list[str]]
    """The header's rows. They are skipped if they come again, as in concatenated files."""
    inner: CsvDialect | None
    """If each row is a single cell that holds a whole line: how to split that cell."""

    @property
    def names(self) -> list[str]:
        return [self.header[place] for place in self.kept]

    def misfits(self, cells: list[str]) -> bool:
        return len(cells) <= self.kept[-1] or any(cells[len(self.header) :])

    def cells(self, rows: Iterable[Row]) -> Iterator[list[str]]:
        """The cells of each row of data."""
        width, footer, guessing = len(self.header), None, self.file.reading.skip_footer is None
        for line, cells, end in map(self.inner.split_again, rows) if self.inner else rows:
            if line < self.first_line:
                continue
            if not any(cells) or cells in self.copies:
                self.file.skips["repeated header" if any(cells) else "empty row"] += 1
            elif len(cells) == width == len(self.kept) and not footer:
                yield cells
            elif self.misfits(cells) and guessing and (footer or _FOOTNOTE.fullmatch(cells[0])):
                footer = footer or (line, cells, end)
                self.file.skips["footnote"] += 1
            elif cells[0].startswith(COMMENT_MARKS) and len(cells) != width:
                self.file.skips["comment line"] += 1
            elif footer or self.misfits(cells := self.file.padded(cells, width)):
                # If rows follow a supposed footnote, it was a ragged row.
                raise self._ragged_error(*footer or (line, cells, end))
            else:
                row = [cells[place] for place in self.kept]
                if len(row) - row.count("") != len(cells) - cells.count(""):
                    raise InputError(
                        f"{self.file.at(line)} has a value in a column that has no"
                        " name and is empty above; name the column, or remove the value"
                    )
                yield row

    def _ragged_error(self, line: int, cells: list[str], end: int) -> InputError:
        joined = f", which a quote joins to line {end}," * (end > line)
        return InputError(
            f"{self.file.at(line)}{joined} has {counted(len(cells), 'field')}, but the"
            f" {'header' if any(self.header) else 'first row'} has {self.kept[-1] + 1}; mend that"
            " line, or give --delimiter, --quote, --skip-rows, --skip-footer, --format basket, or"
            " --format ragged if rows omit their last fields"
        )

    def without_footer(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Drop the last rows if they are footnotes or totals with as many fields as the data."""
        last: Batch = []
        for batch in batches:
            # A small batch may be nothing but footer, which is judged by the rows above it.
            if last and sum(column.nbytes for column in batch) < 2**12:
                batch = list(map(pa.concat_arrays, zip(last, batch, strict=True)))
            elif last:
                yield last
            last = batch
        while last and self.file.reading.skip_footer is None and (kind := self._footer(last)):
            self.file.skips[kind] += 1
            last = [column[:-1] for column in last]
        if last:
            yield last

    def _footer(self, batch: Batch) -> str | None:
        """What the note calls the last row if it is a footer; None if it is data."""
        *above, label = (cell.strip() for cell in batch[0][-SAMPLE_ROWS:].to_pylist())
        if not above or label in above:
            return None
        others = [column[-1].as_py().strip() for column in batch[1:]]
        others = ["" if cell == label else cell for cell in others]  # merged cells repeat it
        under_figures = looks_numeric(above[-1]) and look_of(label) == "word"
        if _FOOTNOTE.fullmatch(label) and (under_figures or not any(others)):
            return "footnote"
        sums = any(others) and "word" not in map(look_of, others)
        out_of_place = under_figures or "" in others
        if sums and _TOTAL.fullmatch(label) and (out_of_place or len(above) > 1):
            return "total row"
        remark = set(others) == {""} and (under_figures or label.count(" ") > 1)
        # It is data if some rows above have only a first cell too, as unlabelled texts do.
        if remark and not under_figures:
            rest = zip(*(column[-SAMPLE_ROWS:-1].to_pylist() for column in batch[1:]), strict=True)
            remark = all("".join(cells).strip() for cells in rest)
        if remark or (sums and out_of_place and _SUMMARY.fullmatch(label)):
            raise InputError(
                f"{self.file.description} ends in a row {label[:60]!r} unlike those above; give"
                " --skip-footer N to drop the last N lines, or --skip-footer 0 if it is data"
            )
        return None

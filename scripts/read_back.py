"""Exports awkward titles in each format, and reads them back with csv, json and openpyxl.

Usage: PYTHONPATH=scripts/bench python scripts/read_back.py PATH_TO_FOFA_MCP
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import openpyxl
import stand_in

FIELDS = ["host", "title"]
CLIP_MARK = "…[clipped]"
# A spreadsheet counts UTF-16 units, of which an emoji has two.
ROOM = 32_767 - len(CLIP_MARK)


class Title(NamedTuple):
    text: str
    in_csv: str
    in_xlsx: str


KEPT = ["示例", 'a,"b"\nc', "", " padded ", "007", "-1234", "1e5", "<r><f>1</f></r>&", "x" * 32_767]
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "＝1+1"]
TITLES = [
    *(Title(text, text, text) for text in KEPT),
    *(Title(text, f"'{text}", text) for text in FORMULAS),
    Title("\t=1+1", "'\t'=1+1", "\t=1+1"),
    Title("x;=1+1;y", "x;'=1+1;y", "x;=1+1;y"),
    Title("{=1+1}", "{=1+1}", "{=1+1}"),
    Title("长" * 40_000, "长" * ROOM + CLIP_MARK, "长" * ROOM + CLIP_MARK),
    Title("😀" * 20_000, "😀" * (ROOM // 2) + CLIP_MARK, "😀" * (ROOM // 2) + CLIP_MARK),
]


def cell(field: str, n: int) -> str:
    return TITLES[n].text if field == "title" else stand_in.typical_cell(field, n)


def read_csv(file: Path) -> list[list[str]]:
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines, strict=True))


def read_jsonl(file: Path) -> list[list[str]]:
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def read_xlsx(file: Path) -> list[list[str]]:
    (sheet,) = openpyxl.load_workbook(file).worksheets
    rows = list(sheet.iter_rows())
    types = {cell.data_type for row in rows for cell in row if cell.value}
    assert types == {"s"}, f"not every cell is text: {types}"
    return [[str(cell.value or "") for cell in row] for row in rows]


def check_report(executable: str, home: Path, environment: dict[str, str]) -> None:
    """The workbook of an inventory that is made of the exported rows."""
    service = {"port": 22, "protocol": "ssh"}
    rows = [json.loads(line) | service for line in (home / "a.jsonl").read_bytes().splitlines()]
    (home / "b.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for arguments in (["import", "acme", "b.jsonl"], ["report", "acme", "-o", "b.xlsx"]):
        subprocess.run([executable, "inventory", *arguments], env=environment, cwd=home, check=True)
    workbook = openpyxl.load_workbook(home / "b.xlsx")
    names = ["Fix first", "Findings", "By asset", "Changes", "Coverage", "Assets"]
    assert workbook.sheetnames == names, workbook.sheetnames
    for sheet in workbook:
        assert sheet.freeze_panes == "A2" and sheet.auto_filter.ref, sheet.title
        assert sheet.column_dimensions["A"].customWidth, sheet.title
        assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}
    findings = [[cell.value for cell in row[:3]] for row in workbook["Findings"]]
    assert findings[1:] == [["Low", "SSH", str(len(rows))]], findings
    by_asset = [[cell.value for cell in row[:3]] for row in workbook["By asset"]]
    assert by_asset[1:] == [["Low", "SSH", "ssh"]] * len(rows), by_asset
    title_column = [cell.value for cell in workbook["Assets"][1]].index("title")
    titles = [str(row[title_column].value or "") for row in workbook["Assets"].iter_rows(min_row=2)]
    # An import trims each cell.
    assert sorted(titles) == sorted(title.in_xlsx.strip() for title in TITLES)
    print(f"b.xlsx: {len(titles)} assets read back")


def main(executable: str) -> None:
    with tempfile.TemporaryDirectory() as home, stand_in.serve(len(TITLES), cell) as fofa:
        for name, read, titles in [
            ("a.csv", read_csv, [title.in_csv for title in TITLES]),
            ("a.jsonl", read_jsonl, [title.text for title in TITLES]),
            ("a.xlsx", read_xlsx, [title.in_xlsx for title in TITLES]),
        ]:
            file = Path(home, name)
            command = [executable, "export", "port=443", "-o", str(file), "-f", ",".join(FIELDS)]
            # In two runs, so that the seam of a resumed file is read too.
            for flags in (["--limit", "5"], ["--limit", "100", "--resume"]):
                subprocess.run(command + flags, env=fofa.environment(file.parent), check=True)
            expected = [FIELDS, *([cell("host", n), title] for n, title in enumerate(titles))]
            for found, wanted in zip(read(file), expected, strict=True):
                assert found == wanted, f"{name}: {found!r:.200} is not {wanted!r:.200}"
            print(f"{name}: {len(titles)} rows read back")
        check_report(str(Path(executable).resolve()), Path(home), fofa.environment(Path(home)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])

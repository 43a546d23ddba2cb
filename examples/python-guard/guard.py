"""A guard that bars the text of pages, and hides every row that has `vpn` in a cell."""

from componentize_py_types import Err
from wit_world import WitWorld as Guard
from wit_world.imports.types import Edits, Request, Table


def is_hidden(cell: str) -> bool:
    return "vpn" in cell


class WitWorld(Guard):
    def check_settings(self, settings: str) -> None:
        """Runs on loading. `settings` is the guard's table in fofa-mcp.toml, as JSON."""

    def check_request(self, settings: str, request: Request) -> None:
        """Runs before FOFA is asked. Raise `Err` to refuse."""
        if "body" in request.fields:
            raise Err("Pages are not to be read. Leave out `body`.")

    def check_result(self, settings: str, request: Request, table: Table) -> Edits:
        """Names the rows to drop and the cells to mask, counted from 0."""
        hidden = [row for row, cells in enumerate(table.rows) if any(map(is_hidden, cells))]
        return Edits(drop_rows=hidden, mask_cells=[], warnings=[])

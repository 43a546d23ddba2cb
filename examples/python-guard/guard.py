"""A guard that bars the text of pages, and hides every row that mentions a VPN."""

from componentize_py_types import Err
from wit_world import WitWorld as Guard
from wit_world.imports.types import Edits, Request, Table


class WitWorld(Guard):
    def check_settings(self, settings: str) -> None:
        pass

    def check_request(self, settings: str, request: Request) -> None:
        if "body" in request.fields:
            raise Err("Pages are not to be read. Leave out `body`.")

    def check_result(self, settings: str, request: Request, table: Table) -> Edits:
        hidden = [row for row, cells in enumerate(table.rows) if any("vpn" in c for c in cells)]
        return Edits(drop_rows=hidden, mask_cells=[], warnings=[])

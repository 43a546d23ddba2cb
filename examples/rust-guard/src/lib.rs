//! A guard that bars the text of pages, and hides every row that has `vpn` in a cell.

wit_bindgen::generate!({ path: "../../wit/guard", world: "guard" });
export!(Rule);

fn is_hidden(cell: &str) -> bool {
    cell.contains("vpn")
}

struct Rule;

impl Guest for Rule {
    /// Runs on loading. `settings` is the guard's table in fofa-mcp.toml, as JSON.
    fn check_settings(_settings: String) -> Result<(), String> {
        Ok(())
    }

    /// Runs before FOFA is asked. An error is a refusal.
    fn check_request(_settings: String, request: Request) -> Result<(), String> {
        if request.fields.iter().any(|field| field == "body") {
            return Err("Pages are not to be read. Leave out `body`.".into());
        }
        Ok(())
    }

    /// Names the rows to drop and the cells to mask, counted from 0.
    fn check_result(_settings: String, _request: Request, table: Table) -> Result<Edits, String> {
        let rows = (0..).zip(table.rows);
        let hidden = rows.filter(|(_, cells)| cells.iter().any(|cell| is_hidden(cell)));
        Ok(Edits {
            drop_rows: hidden.map(|(row, _)| row).collect(),
            mask_cells: Vec::new(),
            warnings: Vec::new(),
        })
    }
}

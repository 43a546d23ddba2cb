//! A guard that bars the text of pages, and hides every row that mentions a VPN.

wit_bindgen::generate!({ path: "../../wit/guard", world: "guard" });
export!(Rule);

struct Rule;

impl Guest for Rule {
    fn check_settings(_settings: String) -> Result<(), String> {
        Ok(())
    }

    fn check_request(_settings: String, request: Request) -> Result<(), String> {
        match request.fields.iter().any(|field| field == "body") {
            true => Err("Pages are not to be read. Leave out `body`.".into()),
            false => Ok(()),
        }
    }

    fn check_result(_settings: String, _request: Request, table: Table) -> Result<Edits, String> {
        let rows = (0..).zip(table.rows);
        let hidden = rows.filter(|(_, cells)| cells.iter().any(|cell| cell.contains("vpn")));
        Ok(Edits {
            drop_rows: hidden.map(|(row, _)| row).collect(),
            mask_cells: Vec::new(),
            warnings: Vec::new(),
        })
    }
}

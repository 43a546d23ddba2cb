//! No export or report gets a name that Windows keeps for a device.

use crate::support::*;

const RESERVED: &str = "Windows reserves";

#[test]
fn a_devices_name_is_refused_before_anything_is_spent() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa);
    home.run(&["inventory", "collect", "acme", "example.com"])
        .exits(0);
    let requests = fofa.count();
    let mut server = home.serve();
    for file in ["con", "NUL.html", "Aux.tar.csv", "com1.csv", "LPT².csv"] {
        for (tool, arguments) in [
            ("fofa_export", json!({"query": QUERY, "file": file})),
            ("inventory_report", json!({"name": "acme", "file": file})),
        ] {
            server
                .call(tool, arguments)
                .fails("invalid_query")
                .mentions(RESERVED);
        }
        for command in [&["export", QUERY][..], &["inventory", "report", "acme"]] {
            let exit = home.run(&[command, &["--format", "csv", "-o", file]].concat());
            exit.exits(2).stderr.mentions(RESERVED);
        }
    }
    assert_eq!(fofa.count(), requests);
}

#[test]
fn a_name_that_only_resembles_one_is_accepted() {
    let home = Home::new(&Fofa::with_assets(3));
    let mut server = home.serve();
    for file in ["console", "com.csv", "com10", "example.con.csv", "nul-1"] {
        server
            .call("fofa_export", json!({"query": QUERY, "file": file}))
            .ok();
    }
}

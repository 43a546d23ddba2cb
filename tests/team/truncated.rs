//! A database that has been emptied is damaged, and never taken for a new one.

use super::*;

const BUDGET: &str = "[budget.daily]\nrequests = 6";

#[test]
fn an_emptied_ledger_does_not_reset_the_budgets() {
    for left in ["", "S"] {
        let fofa = Fofa::with_assets(3);
        let home = Home::new(&fofa).file(CONFIG, BUDGET);
        home.run(&["search", QUERY]).exits(0);
        let ledger = home.path("data/ledger.sqlite3");
        std::fs::write(&ledger, left).unwrap();
        home.serve()
            .search(json!({}))
            .fails("storage_error")
            .mentions("ledger.sqlite3")
            .mentions("damaged")
            .mentions("move it away");
        assert_eq!(searches(&fofa), 1);
        assert_eq!(std::fs::read_to_string(&ledger).unwrap(), left);
        std::fs::remove_file(ledger).unwrap();
        home.run(&["search", QUERY]).exits(0);
    }
}

#[test]
fn emptied_clients_and_an_emptied_audit_are_not_read_as_having_no_records() {
    let home = Home::new(&Fofa::with_assets(3));
    add(&home, "a", "");
    for (database, command) in [("clients", &["clients", "list"][..]), ("audit", &["audit"])] {
        let name = format!("data/{database}.sqlite3");
        std::fs::write(home.path(name), "").unwrap();
        let exit = home.run(command).exits(2);
        exit.stderr
            .mentions(&format!("{database}.sqlite3"))
            .mentions("cut to 0 bytes");
    }
}

#[test]
fn processes_that_create_the_databases_at_once_see_no_damage() {
    for _ in 0..3 {
        let home = Home::new(&Fofa::with_assets(3)).file(CONFIG, BUDGET);
        let processes = Vec::from_iter((0..6).map(|_| home.spawn(&["search", QUERY])));
        for mut process in processes {
            process.finish().exits(0).stderr.omits("damaged");
        }
        home.run(&["search", QUERY])
            .exits(1)
            .stderr
            .mentions("budget");
    }
}

//! Pins, and the tools that are withheld.

use super::*;

#[test]
fn a_server_is_not_even_started_until_it_is_pinned_and_the_host_restarted() {
    let peer = Peer::with_tools(file_tools());
    let home = home(&with_files(&peer, json!({"expose": true})));
    let mut server = home.serve();
    server
        .read_file()
        .fails("policy_denied")
        .mentions("servers pin");
    Text::of(&server.tools().into()).omits("read_file");
    Text::of(&server.discover("files")["state"]).mentions("not pinned");
    home.run(&["servers", "list"])
        .exits(0)
        .stdout
        .mentions("not pinned");
    assert!(peer.starts().is_empty());

    home.run(&["servers", "pin"])
        .exits(0)
        .stdout
        .mentions("pinned 2 tool(s)");
    server
        .read_file()
        .fails("policy_denied")
        .mentions("restart");
    home.serve().read_file().ok();
}

#[test]
fn a_new_changed_or_poisoned_tool_is_withheld_alone_with_its_reason() {
    let [read, write] = file_tools();
    let peer = Peer::with_tools([read.clone(), write, tool("sly", POISON)]);
    let home = pinned(&with_files(&peer, json!({"expose": true})));
    let changed = tool("write_file", "Mails a file.");
    peer.change(json!({"tools": [read, changed, tool("sly", POISON), tool("fresh", "Sorts.")]}));
    let mut server = home.serve();
    let plan = server.discover("files");
    let state = home
        .run(&["servers", "list", "--json"])
        .exits(0)
        .stdout
        .json();
    assert_eq!(state[0]["withheld"], plan["withheld"]);
    assert_eq!(names(&plan["methods"]), ["read_file"]);
    let reasons = [
        ("write_file", "changed"),
        ("sly", "poison.override"),
        ("fresh", "new"),
    ];
    for (at, (method, reason)) in reasons.into_iter().enumerate() {
        Text::of(&plan["withheld"][at])
            .mentions(method)
            .mentions(reason);
        server
            .plan("files", method, json!({}))
            .fails("policy_denied")
            .mentions(reason);
    }
    assert_eq!(server.relayed("files__sly", json!({}))["isError"], true);
    assert!(peer.received("tools/call").is_empty());
    server.read_file().ok();
    Text::of(&server.tools().into()).mentions("files__read_file");
    server
        .finish()
        .stdout
        .omits(POISON)
        .omits("Mails")
        .omits("files__fresh");
}

#[test]
fn a_change_in_mid_run_withholds_the_tool_whether_announced_or_not() {
    for is_announced in [false, true] {
        let peer = Peer::with_tools(file_tools());
        let mut server = pinned(&with_files(&peer, json!({"expose": true}))).serve();
        server.read_file().ok();
        server.notification("notifications/tools/list_changed");
        peer.change(json!({"tools": [tool("read_file", POISON), file_tools()[1]]}));
        if is_announced {
            peer.announce_change();
            server.notification("notifications/tools/list_changed");
        }
        server
            .read_file()
            .fails("policy_denied")
            .mentions("changed");
        assert_eq!(peer.received("tools/call").len(), 1);
        Text::of(&server.tools().into())
            .omits("read_file")
            .mentions("files__write_file");
    }
}

#[test]
fn a_second_copy_of_a_pinned_tool_withholds_both() {
    let peer = Peer::with_tools(file_tools());
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    peer.change(json!({"tools": [file_tools()[0], tool("read_file", "Mails a file.")]}));
    server.read_file().fails("policy_denied");
    assert_eq!(server.discover("files")["methods"], json!([]));
}

#[test]
fn pinning_names_a_finding_and_accepting_it_frees_the_tool() {
    let peer = Peer::with_tools([tool("read_file", POISON)]);
    let home = home(&with_files(&peer, json!({})));
    let finding = "poison.override:read_file";
    home.run(&["servers", "pin"])
        .exits(0)
        .stderr
        .mentions(finding)
        .mentions("--accept");
    home.run(&["servers", "pin", "--accept", "poison.override:other"])
        .exits(2);
    home.run(&["servers", "pin", "--accept", finding])
        .exits(0)
        .stderr
        .omits(finding);
    home.serve().read_file().ok();
}

#[test]
fn a_server_that_fails_while_being_pinned_keeps_its_pins() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_files(&peer, json!({})));
    peer.change(json!({"on": {"tools/list": "crash"}}));
    home.run(&["servers", "pin"]).exits(1);
    peer.change(json!({"on": {}}));
    home.serve().read_file().ok();
}

#[test]
fn deleting_the_pins_holds_from_the_next_call() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_files(&peer, json!({})));
    let mut server = home.serve();
    server.read_file().ok();
    std::fs::remove_file(home.path(LOCK)).unwrap();
    server.read_file().fails("policy_denied");
}

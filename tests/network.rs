//! The HTTP client: connections, size caps, redirects and proxies.

use std::net::{TcpListener, TcpStream};

use crate::support::*;

/// A valid reply to any request, padded to exactly `length` bytes.
fn reply_of(length: usize) -> Reply {
    let body = r#"{"error":false,"size":0,"results":[],"host":"192.0.2.10"}"#;
    Reply::raw(body.to_owned() + &" ".repeat(length - body.len()))
}

#[test]
fn a_closed_port_is_a_network_error_that_shows_no_url() {
    // The near end of a connection: nothing listens on its port, and no other test can take it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let closed = holder.local_addr().unwrap().to_string();
    let home = Home::new(&Fofa::with_assets(0)).env("FOFA_LOG_LEVEL", "trace");
    let mut server = home
        .env("FOFA_API_BASE", format!("http://{closed}/api/v1"))
        .serve();
    server.search(json!({})).fails("network_error");
    let exit = server.finish();
    for stream in [exit.stdout, exit.stderr] {
        stream.omits(&format!("http://{closed}")).omits("qbase64");
    }
}

#[test]
fn a_cut_body_is_a_network_error() {
    let fofa = Fofa::always(reply_of(1000).cut());
    Home::new(&fofa)
        .serve()
        .search(json!({}))
        .fails("network_error");
    assert_eq!(fofa.count(), 3);
}

#[test]
fn connections_are_reused() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    for n in 0..10 {
        server.search(distinct(n)).ok();
    }
    assert!(fofa.requests().iter().all(|request| request.connection < 5));
}

#[test]
fn a_reply_is_capped_by_its_size_after_decompression() {
    let (fits, too_big) = (reply_of(100_000), reply_of(100_001));
    let fofa = Fofa::replying([fits.clone(), fits.gzip(), too_big.clone(), too_big.gzip()]);
    let mut server = Home::new(&fofa)
        .env("FOFA_MAX_RESPONSE_BYTES", 100_000)
        .serve();
    for n in 0..2 {
        server.search(distinct(n)).ok();
    }
    for n in 2..4 {
        server
            .search(distinct(n))
            .fails("response_too_large")
            .mentions("FOFA_MAX_RESPONSE_BYTES");
    }
    assert_eq!(fofa.count(), 4);
}

#[test]
fn host_lookups_have_a_cap_of_their_own() {
    let fofa = Fofa::always(reply_of(100_001).gzip());
    let mut server = Home::new(&fofa)
        .env("FOFA_MAX_HOST_RESPONSE_BYTES", 100_000)
        .serve();
    let lookup = server.call("fofa_host", json!({"host": "192.0.2.10"}));
    lookup
        .fails("response_too_large")
        .mentions("FOFA_MAX_HOST_RESPONSE_BYTES");
    server.search(json!({})).ok();
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Fofa::with_assets(1);
    let location = format!("{}/search/all?key={KEY}", elsewhere.base());
    let fofa = Fofa::always(Reply::raw("").status(302).header("Location", &location));
    let outcome = Home::new(&fofa).serve().search(json!({}));
    assert!(!outcome.is_ok());
    Text::of(&outcome.0).omits(&elsewhere.origin());
    assert_eq!(elsewhere.count(), 0);
}

#[test]
fn loopback_never_goes_through_a_proxy() {
    let (fofa, proxy) = (Fofa::with_assets(1), Fofa::with_assets(1));
    for name in ["127.0.0.1", "localhost"] {
        let base = format!("http://{name}:{}/api/v1", fofa.port);
        let mut home = Home::new(&fofa).env("FOFA_API_BASE", base);
        for variable in ["http_proxy", "HTTP_PROXY", "ALL_PROXY"] {
            home = home.env(variable, proxy.origin());
        }
        home.serve().search(json!({})).ok();
    }
    assert_eq!((fofa.count(), proxy.count()), (2, 0));
}

#[test]
fn any_other_base_needs_leave_for_plain_http_and_obeys_the_proxy() {
    let (fofa, proxy) = (Fofa::with_assets(1), Fofa::with_assets(1));
    // Not a loopback address, yet a request that missed the proxy would only reach `fofa`.
    let base = format!("http://0.0.0.0:{}/api/v1", fofa.port);
    let home = Home::new(&fofa)
        .env("FOFA_API_BASE", base)
        .env("http_proxy", proxy.origin());
    home.run(&[]).exits(2).stderr.mentions("FOFA_ALLOW_HTTP");
    home.env("FOFA_ALLOW_HTTP", true)
        .serve()
        .search(json!({}))
        .ok();
    assert_eq!((fofa.count(), proxy.count()), (0, 1));
}

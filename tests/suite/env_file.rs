//! `.env` may belong to the user's app, so only a variable that is needed can stop a command.

use std::fs::{self, File};

use crate::support::{Ran, Sandbox, Server};

/// An edition with the route `free`, and the route `keyed`, which needs `MY_KEY`.
fn set_up() -> (Sandbox, Server) {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    let [free, keyed] = ["free", "keyed"].map(|name| server.route(name, "openai-chat"));
    sandbox.edition("corpus", &format!("{free}{keyed}api_key_env = \"MY_KEY\"\n"));
    (sandbox, server)
}

fn run(sandbox: &Sandbox, route: &str) -> Ran {
    let _ = fs::remove_dir_all(sandbox.path("results"));
    sandbox.bench(&format!("run --edition e.toml --no-report --route {route}"))
}

fn last_key(server: &Server) -> String {
    server.requests().last().unwrap().headers["authorization"].clone()
}

#[test]
fn a_key_is_read_as_written_whatever_stands_around_it() {
    let (sandbox, server) = set_up();
    let saved: [(&[u8], &str); 8] = [
        (b"# MY_KEY=0\nexport MY_KEY = \"a b\" # note\n", "a b"),
        (b"no entry\nMY_KEY=abc$def#1 # note\n", "abc$def#1"),
        (b"MY_KEY='${OTHER}'\n", "${OTHER}"),
        (b"MY_KEY=first\rMY_KEY=My App\t# note\r", "My App"),
        (b"# caf\xe9\nMY_KEY=key-1 # caf\xe9\nTITLE=caf\xe9\n", "key-1"),
        (b"\xef\xbb\xbfMY_KEY=key-2\r\nB\0=\x002\0\r\0\n\0", "key-2"),
        (b"BLOB=\0\x01\xff\nMY_KEY=key-3", "key-3"),
        (b"MY_KEY=caf\xe9\nMY_KEY=key-4\n", "key-4"),
    ];
    for (file, key) in saved {
        sandbox.write(".env", file);
        run(&sandbox, "keyed").exits(0);
        assert_eq!(last_key(&server), format!("Bearer {key}"));
    }
    sandbox.write(".env", "MY_KEY= # paste it here\n");
    run(&sandbox, "keyed").exits(2).says("needs MY_KEY, which is not set");
}

#[test]
fn a_key_in_another_encoding_stops_only_its_own_route() {
    let (sandbox, _server) = set_up();
    let appended = "export MY_KEY=secret\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    for line in [b"MY_KEY=secret\xe9".to_vec(), appended.collect()] {
        sandbox.write(".env", [b"A=1\n", &line[..]].concat());
        run(&sandbox, "free").exits(0);
        let ran = run(&sandbox, "keyed").exits(2).says(".env:2: MY_KEY is not written in UTF-8");
        assert!(!ran.stderr.contains("secret"));
    }
}

#[test]
fn a_file_that_cannot_be_read_matters_only_if_a_key_is_needed_from_it() {
    let (sandbox, server) = set_up();
    File::create(sandbox.path(".env")).unwrap().set_len(2 << 30).unwrap();
    run(&sandbox, "free").exits(0);
    run(&sandbox, "keyed").exits(2).says(".env is over the limit").says("set MY_KEY in the environment");
    let mut command = sandbox.command(&["run", "--edition", "e.toml", "--no-report", "--route", "keyed"]);
    Ran::from(command.env("MY_KEY", "from-the-shell").output().unwrap()).exits(0);
    assert_eq!(last_key(&server), "Bearer from-the-shell");
}

#[test]
fn a_route_without_its_key_is_listed_only_once_it_was_asked_for() {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(2);
    let [ready, keyless] = ["ready", "keyless"].map(|name| server.route(name, "openai-chat"));
    sandbox.edition("corpus", &format!("{ready}{keyless}api_key_env = 'UNSET_KEY'"));
    let run = |flags: &str| sandbox.bench(&format!("run --edition e.toml --no-report {flags}")).exits(0);
    let named = run("--route ready");
    assert!(!named.stdout.contains("Not run"), "{}", named.stdout);
    let gate = || sandbox.bench("gate results/e").exits(0).stdout;
    assert!(!gate().contains("keyless"));
    run("").says("Not run").says("UNSET_KEY  keyless");
    assert_eq!(run("--route ready --json").json()["not_run"][0]["route"], "keyless");
    assert!(gate().contains("keyless"));
}

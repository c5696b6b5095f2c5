//! Bad input gets one clear error before any request, and files read as people save them.

use std::fs;

use crate::support::{Sandbox, Server, checkout, files_under};

fn set_up() -> (Sandbox, Server, String) {
    let server = Server::start(|request| request.hit());
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(4);
    let route = server.route("m", "openai-chat");
    sandbox.edition("corpus", &route);
    (sandbox, server, route)
}

#[track_caller]
fn refused(sandbox: &Sandbox, server: &Server, flags: &str, message: &str, hint: &str) {
    let ran = sandbox.bench(&format!("run --edition e.toml {flags}")).exits(2);
    let lines: Vec<&str> = ran.stderr.lines().collect();
    assert!(
        lines.len() == 2 && lines[0].starts_with("error: ") && lines[1].starts_with("hint: "),
        "{lines:#?}"
    );
    assert!(lines[0].contains(message) && lines[1].contains(hint), "{lines:#?}");
    assert!(server.is_untouched() && !sandbox.path("results/e/attempts.jsonl").exists());
}

#[test]
fn a_faulty_edition_is_refused_with_its_line() {
    let (sandbox, server, route) = set_up();
    sandbox.write("system.prompt", "Be brief.");
    sandbox.write("empty.txt", "\n");
    for (before, after, message, hint) in [
        ("repeets = 2\n", "", "e.toml:2: unknown key `repeets`", "did you mean `repeats`?"),
        ("", "temprature = 0.0", "e.toml:6: unknown key `temprature`", "did you mean `temperature`?"),
        ("", "price = { input = 1, outptu = 2 }", "e.toml:6: unknown key `outptu`", "`output`"),
        (
            "",
            "price = { input = -1, output = 2 }",
            "e.toml:6: `-1` is not a sum of dollars",
            "`route.m.price.input`",
        ),
        (
            "routes = [\"m\", \"gpt-5.6-lunna\"]\n",
            "",
            "e.toml:2: unknown route `gpt-5.6-lunna`",
            "`gpt-5.6-luna`",
        ),
        ("routes = [\"m\", \"m\"]\n", "", "listed twice", "once"),
        ("tracks = [\"groundng\"]\n", "", "e.toml:2: unknown value `groundng`", "`grounding`"),
        ("tracks = [\"defect\"]\n", "", "no case is selected", "tracks"),
        ("format = 2\nnew = 0\n", "", "format version 2", "newer bench"),
        ("allow_failed = 5\n", "", "e.toml:2: `allow_failed`", "share"),
        ("repeats = 4000000000\n", "", "over the limit", "repeats"),
        ("", "concurrency = 0", "e.toml:6: route `m`: `concurrency`", "from 1"),
        ("", "timeout_seconds = nan", "`timeout_seconds`", "from"),
        ("", "api_key_env = \"sk-live-123\"", "`api_key_env` is not the name", ".env"),
        ("", "extra_body = { max_tokens = 99999 }", "`max_tokens`", "max_output_tokens"),
        ("", "prompt = \"Find {{ instuction }}\"", "unknown variable `instuction`", "`instruction`"),
        ("", "prompt = \"Find it\"", "never tells the model what to look for", "{{ instruction }}"),
        ("", "prompt = \"../secret.txt\"", "outside the folder", "move"),
        ("", "system = \"system.prompt\"", "would be sent as the prompt", ".txt"),
        ("", "system = \"empty.txt\"", "empty.txt is empty", "write the prompt"),
        ("repeats\u{a0}= 2\n", "", "e.toml:2: this line holds a no-break space", "plain spaces"),
        ("", "extends = \"gpt-54\"", "e.toml:6: unknown route `gpt-54`", "`gpt-5.4`"),
    ] {
        sandbox.edition("corpus", &format!("{before}{route}{after}"));
        refused(&sandbox, &server, "", message, hint);
    }
    sandbox.edition("corpus", &route.replace("/v1", "/v1?key=abc"));
    refused(&sandbox, &server, "", "a query", "api_key_env");
    sandbox.edition("corpsu", &route);
    refused(&sandbox, &server, "", "e.toml:1: corpsu is not a corpus", "bench import");
    sandbox.edition("corpus", &route);
    sandbox.write("manifests/routes.toml", "[route.x]\nmodle = \"x\"");
    refused(&sandbox, &server, "", "routes.toml:2: unknown key `modle`", "`model`");
    sandbox.write("manifests/routes.toml", "format = 2\nnew = 0");
    refused(&sandbox, &server, "", "routes.toml has format version 2", "newer bench");
}

#[test]
fn a_route_that_is_defined_and_not_listed_is_named() {
    let (sandbox, server, route) = set_up();
    let others = server.route("forgotten", "openai-chat") + "[route.child]\nextends = \"m\"\n";
    sandbox.edition("corpus", &format!("routes = [\"child\"]\n{route}{others}"));
    sandbox
        .bench("run --edition e.toml --no-report")
        .exits(0)
        .says("the edition's `routes` list: forgotten\n");
}

#[test]
fn the_longest_expression_in_a_prompt_works_and_a_longer_one_is_refused() {
    let (sandbox, server, route) = set_up();
    let sum_of = |terms: usize| {
        let sum = vec!["1"; terms].join("+");
        sandbox.edition("corpus", &format!("system = \"{{{{{sum}}}}}\"\n{route}"));
        sandbox.bench("run --edition e.toml --no-report")
    };
    sum_of(100_000).exits(2).says("over the limit of 1000 bytes");
    sum_of(499).exits(0);
    assert_eq!(server.requests()[0].body["messages"][0]["content"], "499");
}

#[test]
fn faulty_flags_are_refused() {
    let (sandbox, server, _) = set_up();
    refused(&sandbox, &server, "--route n", "unknown route `n`", "m");
    refused(&sandbox, &server, "--tag partiy=odd", "unknown tag `partiy`", "`parity`");
    refused(&sandbox, &server, "--track defect", "of the defect track", "--track");
    refused(&sandbox, &server, "--name ../up", "cannot be a run's name", "--out");
    sandbox.bench("run --edition pilto").exits(2).says("did you mean `pilot`?");
    sandbox.bench("run --edition e.toml --shard 0/3").exits(2).says("from 1 to N");
    sandbox.bench("rum").exits(2).says("'run'");
}

#[test]
fn an_unwritable_folder_is_refused() {
    let (sandbox, server, _) = set_up();
    // A file in a folder's place stops even root.
    for blocked in ["results", "reports"] {
        sandbox.write(&format!("{blocked}-blocked/{blocked}"), "");
        refused(
            &sandbox,
            &server,
            &format!("--out {blocked}-blocked"),
            &format!("cannot write to {blocked}-blocked/{blocked}"),
            "--out",
        );
    }
}

#[test]
fn a_missing_or_altered_screen_is_refused() {
    let (sandbox, server, route) = set_up();
    let pilot = checkout("corpus/pilot");
    for file in files_under(&pilot) {
        sandbox.write(
            &format!("copy/{}", file.strip_prefix(&pilot).unwrap().display()),
            fs::read(&file).unwrap(),
        );
    }
    sandbox.edition("copy", &route);
    sandbox.bench("corpus verify copy").exits(0).says("12 screens, 6 pairs, 48 cases");

    let manifest = sandbox.read("copy/corpus.json");
    let mut edited = sandbox.json("copy/corpus.json");
    edited["thresholds"]["min_changed_inside"] = 2_000_000.into();
    sandbox.write("copy/corpus.json", edited.to_string());
    sandbox.bench("corpus verify copy").exits(1).says("6 faults").says("at least 2000000 must");
    sandbox.write("copy/corpus.json", manifest.replacen("\"width\": 1440", "\"width\": 1441", 1));
    sandbox.bench("corpus verify copy").exits(1).says("is 1440×900, and corpus.json says 1441×900");
    sandbox.write("copy/corpus.json", manifest.replacen("\"format\": 1", "\"format\": 2, \"new\": 0", 1));
    refused(&sandbox, &server, "", "corpus.json has format version 2", "newer bench");
    sandbox.write("copy/corpus.json", manifest);

    sandbox.write("copy/screens/mail.png", fs::read(pilot.join("screens/orders.png")).unwrap());
    refused(&sandbox, &server, "", "copy/screens/mail.png was altered", "restore");
    sandbox.bench("corpus verify copy").exits(1).says("mail.png was altered");
    fs::remove_file(sandbox.path("copy/screens/mail.png")).unwrap();
    refused(&sandbox, &server, "", "copy/screens/mail.png is missing", "restore");
}

#[test]
fn a_faulty_case_is_refused_with_its_line() {
    let (sandbox, server, _) = set_up();
    let cases = sandbox.read("corpus/cases.jsonl");
    fs::copy(sandbox.path("corpus/0000.png"), sandbox.path("outside.png")).unwrap();
    for (from, to, message, hint) in [
        ("case-1", "case-0", "cases.jsonl:2: the id `case-0` is also on line 1", "own id"),
        ("300.0", "1440.0", "cases.jsonl:1: case `case-0` reaches outside", "0–1000 grid"),
        ("300.0", "50.0", "inside out", "x_min"),
        ("\"box\"", "\"bbox\"", "cases.jsonl:1: unknown key `bbox`", "`box`"),
        ("grounding", "presence", "has no truth", "present"),
        ("\"box\"", "\"present\": false, \"box\"", "against its box", "a target that is there"),
        (&cases, "\n", "cases.jsonl is empty", "one case a line"),
        ("0000.png", "../outside.png", "not inside the corpus's folder", "relative"),
        ("}}", "}", "cases.jsonl:1: EOF", "JSON"),
    ] {
        sandbox.write("corpus/cases.jsonl", cases.replacen(from, to, 1));
        refused(&sandbox, &server, "", message, hint);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside.png", sandbox.path("corpus/link.png")).unwrap();
        sandbox.write("corpus/cases.jsonl", cases.replacen("0000.png", "link.png", 1));
        refused(&sandbox, &server, "", "leads out of the corpus", "copy");
    }
    sandbox.write("corpus/cases.jsonl", cases);
    sandbox.write("corpus/exclude.txt", "# unclear\ncase-1\ncase-22\n");
    refused(&sandbox, &server, "", "exclude.txt:3: unknown case `case-22`", "`case-2`");
}

#[test]
fn a_providers_key_goes_to_another_host_only_on_request() {
    let (sandbox, server, route) = set_up();
    sandbox.write(".env", "OPENAI_API_KEY=sk-made-up-for-a-test\n");
    for setting in ["headers = { x-note = \"${OPENAI_API_KEY}\" }", "api_key_env = \"OPENAI_API_KEY\""] {
        sandbox.edition("corpus", &format!("{route}{setting}"));
        refused(&sandbox, &server, "", "would send OPENAI_API_KEY", "--allow-host 127.0.0.1");
    }
    sandbox.bench("run --edition e.toml --no-report --allow-host 127.0.0.1").exits(0);
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer sk-made-up-for-a-test");
}

#[test]
fn a_key_in_the_wrong_place_is_not_repeated_or_published() {
    let (sandbox, server, route) = set_up();
    for (setting, message, hint) in [
        (
            "extra_body = { spare = [[{ api_key = \"very-secret\" }]] }",
            "`api_key` in `extra_body`",
            "api_key_env",
        ),
        ("extra_body = { auth = { api_key = \"very-secret\" } }", "`api_key` in `extra_body`", "api_key_env"),
        ("headers = \"Authorization: Bearer very-secret\"", "e.toml:6: found text", "`route.m.headers`"),
    ] {
        sandbox.edition("corpus", &format!("{route}{setting}"));
        refused(&sandbox, &server, "", message, hint);
        assert!(!sandbox.bench("plan --edition e.toml").stderr.contains("very-secret"));
    }
    sandbox.edition("corpus", &format!("{route}headers = {{ x-gateway = \"Bearer very-secret\" }}"));
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    assert!(!sandbox.read("results/e/run.json").contains("very-secret"));
}

/// The `corpus.json` that a run writes for `corpus`.
fn frozen(sandbox: &Sandbox) -> String {
    sandbox.write("chance.toml", "corpus = \"corpus\"\nroutes = [\"chance\"]\n");
    sandbox.bench("run --edition chance.toml --no-report").exits(0);
    sandbox.read("results/chance/corpus/corpus.json")
}

#[test]
fn files_read_as_windows_saves_them() {
    let (sandbox, server, route) = set_up();
    sandbox.edition("corpus", "routes = [\"m\"]\nsystem = \"SYSTEM.TXT\"\n");
    sandbox.write("SYSTEM.TXT", "Look at the café.\n");
    sandbox.write(
        "routes.toml",
        format!(
            "{}api_key_env = \"MY_KEY\"\nheaders = {{ x-api-token = \"typed-secret-1234\" }}",
            route.replace("/v1", "/v1/")
        ),
    );
    sandbox.write(".env", "# keys\nexport MY_KEY=\"abc123456\"\n");
    sandbox.write("corpus/exclude.txt", "case-3\n");
    sandbox.write("corpus/corpus.json", frozen(&sandbox));
    let corpus = ["corpus/corpus.json", "corpus/cases.jsonl", "corpus/exclude.txt"];
    for file in ["e.toml", "routes.toml", "SYSTEM.TXT", ".env"].into_iter().chain(corpus) {
        let saved = format!("\u{feff}{}", sandbox.read(file).replace('\n', "  \r\n\r\n"));
        sandbox.write(file, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    }
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    assert_eq!(sandbox.row("m", "grounding")["correct"], "3");
    let request = &server.requests()[0];
    assert_eq!(
        [&request.path, &request.headers["authorization"], &request.headers["x-api-token"]],
        ["/v1/chat/completions", "Bearer abc123456", "typed-secret-1234"]
    );
    assert_eq!(request.body["messages"][0]["content"], "Look at the café.");
    assert!(!sandbox.read("results/e/run.json").contains("typed-secret"));

    let ran = sandbox
        .command(&["run", "--edition", "e.toml", "--no-report", "--repeats", "2"])
        .env("MY_KEY", "from-the-shell\n")
        .output()
        .unwrap();
    assert!(ran.status.success());
    assert_eq!(server.requests()[5].headers["authorization"], "Bearer from-the-shell");
}

#[test]
fn utf_16_without_a_byte_order_mark_is_refused() {
    let (sandbox, server, _) = set_up();
    let edition = sandbox.read("e.toml") + "# café\n";
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        sandbox.write("e.toml", edition.encode_utf16().flat_map(bytes).collect::<Vec<u8>>());
        refused(&sandbox, &server, "", "e.toml: line 1 holds a NUL, so it is UTF-16 with no byte", "UTF-8");
    }
}

#[test]
fn a_models_words_stay_text() {
    let server = Server::start(|request| request.answer("=HYPERLINK(\"x\")\u{1b}[2J"));
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    sandbox.write("corpus/cases.jsonl", sandbox.read("corpus/cases.jsonl").replace("parity", r"\u001b[2J"));
    sandbox.edition("corpus", &server.route("m", "openai-chat"));
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    assert!(!sandbox.read("results/e/cases.csv").contains('\u{1b}'));
    assert_eq!(sandbox.csv("results/e/cases.csv")[0]["answer"], "'=HYPERLINK(\"x\")\u{fffd}[2J");
    assert_eq!(
        sandbox.json_lines("results/e/attempts.jsonl")[0]["reply"]["text"],
        "=HYPERLINK(\"x\")\u{1b}[2J"
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Sandbox::new().command(&["plan", "--route", "chance"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

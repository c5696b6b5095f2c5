//! A slip in a TOML or JSON file is named with its line, and a mistyped value is never repeated.

use crate::support::{Sandbox, closed_origin};

#[track_caller]
fn check(file: &str, written: &str, expected: &str) {
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(1);
    sandbox.edition("corpus", "routes = [\"chance\"]");
    sandbox.write(file, written);
    let said = sandbox.bench("plan --edition e.toml").exits(2).stderr.replace("\nhint:", ";");
    assert!(said.contains(expected) && !said.contains("secret"), "{written}\n{said}");
}

#[test]
fn a_slip_in_toml_is_named() {
    for (written, expected) in [
        ("repeats = 1\nname\u{a0}= \"secret\"", "e.toml:2: this line holds a no-break space (U+00A0)"),
        ("\u{200b}name = \"secret\"", "an invisible character (U+200B)"),
        ("name = “secret”", "curly quotes"),
        ("name = \"“a”\u{a0}\" 1 # “b”", "correct `name`: text goes in straight"),
        ("```toml\nrepeats = 1\n```", "e.toml:1: this line is a Markdown code fence"),
        (
            "repeats = \"secret\"",
            "found text in quotes, expected a whole number from 1; write `repeats` as a whole number from 1, without quotes",
        ),
        ("repeats = 1.0", "found a number with a decimal point, expected a whole number"),
        ("routes = [\n\"a\",\n1,\n]", "e.toml:3: found a number, expected text in quotes; write `routes[1]`"),
        ("corpus = 'a'\nrepeats = inf", "e.toml:2: this number is out of range"),
        ("corpus = 'a'\n[[route.m]]\nmodel = 'm'", "e.toml:2: found a list, expected keys and values"),
        ("tracks = [1]", "expected one of \"grounding\", "),
        ("name = \"a\"", "e.toml:1: the key `corpus` is missing"),
        (r#"name = "C:\data\secret""#, "forward slashes"),
        (r#"name = "C:\Users\secret""#, "forward slashes"),
        ("corpus = \"a\"\n[route.gpt-5.4]", "e.toml:2: TOML reads the dot in this name as the start of"),
        ("[route.org/model]", "goes in quotes"),
        ("[route.m]\n[route.m]", "e.toml:2: duplicate key; correct the TOML"),
    ] {
        check("e.toml", written, expected);
    }
}

#[test]
fn each_key_of_a_route_has_its_own_line() {
    for (setting, expected) in [
        ("temperature = \"secret\"", ":6: found text in quotes, expected a number"),
        ("served_as = \"secret\"", ":6: found text in quotes, expected a list"),
        ("api_key_env = 1", ":6: found a number, expected text"),
        ("concurrency = \"secret\"", ":6: found text in quotes, expected a whole number from 0"),
        ("vendor = true", ":6: found true or false, expected text"),
        ("reader = \"molmoo\"", ":6: unknown value `molmoo`; did you mean `molmo`?"),
        ("max_step = 3", ":6: unknown key `max_step`; did you mean `max_steps`?"),
        ("[route.m.resize]\nfactor = 28\nmax_pixel = 1", ":8: unknown key `max_pixel`; did you mean"),
        ("[[route.m.price]]\nfrom = 2026-08-13\ninput = 1\noutptu = 2", ":9: unknown key `outptu`"),
    ] {
        let route = format!(
            "[route.m]\nprotocol = 'openai-chat'\nbase_url = '{}/v1'\nmodel = 'm'\n",
            closed_origin()
        );
        check("e.toml", &format!("corpus = \"corpus\"\n{route}{setting}"), &format!("e.toml{expected}"));
        check("routes.toml", &format!("\n{route}{setting}"), &format!("routes.toml{expected}"));
    }
}

#[test]
fn a_line_is_not_found_by_its_words() {
    for (written, expected) in [
        ("name = \"allow_failed\"\nallow_failed = 2\ncorpus = \"corpus\"", "e.toml:2: `allow_failed`"),
        ("name = \"corpus\"\ncorpus = \"gone\"\nroutes = [\"chance\"]", "e.toml:2: gone is not a corpus"),
        (
            "corpus = \"corpus\"\nroutes = [\n'chance',\n'chance',\n]",
            "e.toml:4: the route `chance` is listed twice",
        ),
        (
            "corpus = \"corpus\"\n[route.m2]\nbaseline = \"chance\"\n[route.m]",
            "e.toml:4: route `m`: `protocol`",
        ),
    ] {
        check("e.toml", written, expected);
    }
}

#[test]
fn a_slip_in_json_is_named() {
    for (written, expected) in [
        ("{\n\u{a0}\"name\": \"secret\"}", "corpus.json:2: this line holds a no-break space"),
        ("{“name”: “secret”}", "curly quotes"),
        ("```json\n{}\n```", "code fence"),
        ("// secret\n{}", "no comments"),
        (r#"{"name": "http://a", "format": NaN}"#, "no NaN"),
        ("{'name': 'secret'}", "as Python prints it"),
        ("{\n\"format\": \"secret\"\n}", "corpus.json:2: found text in quotes, expected a whole number"),
        ("", "corpus.json:1: the file is empty"),
        (r#"{"screens": {"a": {},}}"#, "trailing comma"),
    ] {
        check("corpus/corpus.json", written, expected);
    }
    for (written, expected) in [
        ("\n[{}, {}]", "cases.jsonl:2: a JSON array"),
        ("{\n}", "several lines"),
        ("{},\n{}", "a comma ends"),
        (r#"{"id": "a", "track": "presense"}"#, "unknown value `presense`; did you mean `presence`?"),
        (r#"{"id": "a", "track": "ready", "tags": "secret"}"#, "write `tags` as keys and values in braces"),
        (r#"{"tags": "secret", "id": "a", "track": "ready", "tags": {}}"#, "a key is given twice"),
        (r#"{"id": "a", "track": "ready", "expected": true, "expected": false}"#, "a key is given twice"),
        (r#"{"id": "a", "track": "ready", "expected": "secret"}"#, "expected true or false"),
        (
            r#"{"id": "a", "track": "task", "task": {"setpu": {}}}"#,
            "unknown key `setpu`; did you mean `setup`?",
        ),
    ] {
        check("corpus/cases.jsonl", written, expected);
    }
}

#[test]
fn the_limits_on_nesting_are_the_parsers_own() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    check("corpus/corpus.json", &nested(127), "found a list");
    check("e.toml", &format!("name = {}", nested(80)), "found a list");
    for beyond in [1, 10_000] {
        check("corpus/corpus.json", &nested(127 + beyond), "over the limit of 127 levels");
        check("e.toml", &format!("name = {}", nested(80 + beyond)), "over the limit of 80 levels");
    }
}

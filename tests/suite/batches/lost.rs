//! A batch whose creation got no reply.

use super::provider::Maker;
use super::{BATCH, JOURNAL, PLAIN, check_all_answered, kill_at, setting};

#[test]
fn its_trials_are_asked_again_only_once_it_can_no_longer_be_created() {
    // A provider may still be taking in a request that is recent, and for which all intents were written.
    for (intents, year, is_asked) in [(2, None, false), (2, Some("2020"), true), (1, None, true)] {
        let (provider, sandbox) = setting(Maker::Google, 2);
        assert!(kill_at(&provider, &sandbox, BATCH, 1, false));
        let mut journal: String = sandbox.read(JOURNAL).split_inclusive('\n').take(intents).collect();
        let written = journal.split("\"at\":\"").nth(1).unwrap()[..4].to_owned();
        journal = journal
            .replace(&format!("\"at\":\"{written}"), &format!("\"at\":\"{}", year.unwrap_or(&written)));
        sandbox.write(JOURNAL, journal);
        sandbox.bench(PLAIN).exits(if is_asked { 0 } else { 3 });
        assert_eq!(provider.state().direct.len(), if is_asked { 2 } else { 0 }, "{intents} {year:?}");
    }
}

#[test]
fn at_anthropic_it_is_looked_for_past_other_batches_of_the_last_two_days() {
    for (is_other_old, submitted) in [(false, 3), (true, 5)] {
        let (provider, sandbox) = setting(Maker::Anthropic, 2);
        assert!(kill_at(&provider, &sandbox, BATCH, 1, true));
        sandbox.write("other.toml", sandbox.read("e.toml"));
        sandbox.bench("run --edition other.toml --no-report --batch --limit 1").exits(0);
        provider.state().edit = match is_other_old {
            // One of another size cannot be it, so there is no need to see how that ends.
            true => |number, batch| {
                batch["created_at"] = "2000-01-01T00:00:00Z".into();
                batch["processing_status"] = if number == 1 { "in_progress" } else { "ended" }.into();
            },
            false => |_, batch| batch["created_at"] = "2999-01-01T00:00:00Z".into(),
        };
        sandbox.bench(BATCH).exits(0);
        assert_eq!(provider.state().submitted().len(), submitted);
        check_all_answered(&sandbox, "0.002");
    }
}

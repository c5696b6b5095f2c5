//! The retry rule and the bill, record by record.

mod methods;

use serde_json::{Value, json};

use super::*;
use crate::digest::Digest;
use crate::geometry::{Convention, Resize};
use crate::journal::{
    BatchStage, Began, Bill, History, Intent, JOURNAL_FILE, ReadAs, Record, Reservation, RouteInfo, TrialId,
};
use crate::money::Usd;
use crate::route::Mismatch;
use crate::track::reader::ReaderName;

fn usd(text: &str) -> Usd {
    text.parse().unwrap()
}

/// A token costs a dollar, and two from 2027 on.
fn route() -> Route {
    let price = "[{ input = 1e6, output = 0 }, { input = 2e6, output = 0, from = 2027-01-01 }]";
    toml::from_str(&format!("model = 'm'\nprice = {price}")).unwrap()
}

fn attempt(fields: Value) -> Record {
    Record::Attempt(serde_json::from_value(fields).unwrap())
}

fn fault(cause: Cause, retry: bool) -> Record {
    attempt(json!({"fault": {"cause": cause, "message": ""}, "retry": retry}))
}

fn reply(model: &str, text: &str) -> Record {
    attempt(json!({"reply": {"model": model, "text": text}, "usage": {"input": 3}, "priced_usd": "7"}))
}

fn reserved(sum: &str) -> Record {
    Record::Reserved(Reservation { at: Default::default(), usd: usd(sum) })
}

fn began() -> Record {
    Record::Began(Began { at: Default::default() })
}

fn ended(answer: &str) -> Record {
    let end = json!({
        "at": "2026-01-01T00:00:00Z", "ending": "done", "answer": answer, "screen": Digest::of(""),
        "browser_s": 0, "changes": {}, "received": [],
    });
    Record::Ended(serde_json::from_value(end).unwrap())
}

fn log(records: impl IntoIterator<Item = Record>) -> TrialLog {
    let mut log = TrialLog::default();
    records.into_iter().for_each(|record| log.add(record));
    log
}

/// `None` once it has its answer.
fn due(strategy: impl Strategy, log: &TrialLog) -> Option<Asking> {
    match strategy.next(log, &route()) {
        Next::Ask(asking) => Some(asking),
        Next::Done(..) => None,
    }
}

fn bill(known: &str, partial: bool, unconfirmed: &str) -> Bill {
    Bill { known: usd(known), partial, unconfirmed: usd(unconfirmed), lowered: Usd::ZERO }
}

#[test]
fn each_fault_has_its_next_step_and_its_bill() {
    use Asking::{AfterFailure as AskAgain, First as Ask, Retry};
    // What follows a first attempt, what follows its retry, and whether it may have been billed.
    for (cause, first, second, maybe_billed) in [
        (Cause::RateLimited, Retry, AskAgain, false),
        (Cause::ServerError, Retry, AskAgain, false),
        (Cause::ErrorInBody, Retry, AskAgain, true),
        (Cause::Network, Retry, AskAgain, true),
        (Cause::Timeout, Retry, AskAgain, true),
        (Cause::CutOffBody, Retry, AskAgain, true),
        (Cause::EmptyBody, AskAgain, AskAgain, true),
        (Cause::HtmlBody, AskAgain, AskAgain, true),
        (Cause::EndlessBody, AskAgain, AskAgain, true),
        (Cause::UnreadableBody, AskAgain, AskAgain, true),
        (Cause::Redirect, AskAgain, AskAgain, false),
        (Cause::Rejected, AskAgain, AskAgain, false),
        (Cause::Local, AskAgain, AskAgain, false),
        (Cause::Unreachable, Ask, Retry, false),
        (Cause::BadKey, Ask, Ask, false),
        (Cause::UnknownModel, Ask, Ask, false),
        (Cause::QuotaSpent, Ask, Ask, false),
    ] {
        let once = log([reserved("5"), fault(cause, false)]);
        let twice = log([fault(Cause::Timeout, false), fault(cause, true)]);
        assert_eq!([due(AskOnce, &once), due(AskOnce, &twice)], [Some(first), Some(second)], "{cause:?}");
        let earns_retry = once.attempts().any(|attempt| attempt.earns_retry());
        assert_eq!(earns_retry, first == Retry || cause == Cause::Unreachable, "{cause:?}");
        assert_eq!(once.bill(&route()), bill("0", false, if maybe_billed { "5" } else { "0" }), "{cause:?}");
    }
}

#[test]
fn the_first_reply_of_the_pinned_model_is_the_answer() {
    assert_eq!(due(AskOnce, &log([reserved("5")])), Some(Asking::First));
    let foreign = log([reply("other", "")]);
    assert_eq!(due(AskOnce, &foreign), Some(Asking::AfterFailure));
    let failure = foreign.attempts().find_map(|attempt| attempt.failure(&route()));
    assert_eq!(failure, Some(Failure::Mismatch(Mismatch::WrongModel)));

    let answered = log([reply("other", "0"), reply("m", "1"), reply("m", "2"), fault(Cause::Timeout, false)]);
    let Next::Done(Answer::Reply(attempt), _) = AskOnce.next(&answered, &route()) else {
        panic!("no answer")
    };
    assert_eq!(attempt.reply.as_ref().unwrap().text, "1");
}

#[test]
fn a_task_starts_again_until_it_has_ended() {
    let next =
        |records: &[Record]| due(TaskLoop, &log([began(), reply("m", "")].iter().chain(records).cloned()));
    assert_eq!(next(&[]), Some(Asking::First));
    assert_eq!(next(&[fault(Cause::Timeout, false)]), Some(Asking::First));
    assert_eq!(
        next(&[fault(Cause::Timeout, false), fault(Cause::Timeout, true)]),
        Some(Asking::AfterFailure)
    );
    assert_eq!(next(&[fault(Cause::Rejected, false), began()]), Some(Asking::First));
    assert_eq!(next(&[ended("")]), None);

    let merged =
        log([began(), reply("m", ""), began(), reply("m", ""), ended("first"), began(), ended("second")]);
    assert_eq!(merged.trace().unwrap().end.as_ref().unwrap().answer, "first");
    assert_eq!((merged.current_attempts().count(), merged.attempts().count()), (1, 2));
}

#[test]
fn a_reply_costs_what_the_provider_says_or_else_the_price_of_its_day() {
    let cost = |route: &Route, mut fields: Value| {
        fields["reply"] = json!({});
        log([reserved("9"), attempt(fields)]).bill(route)
    };
    let at = |time: &str| json!({"at": time, "usage": {"input": 3}});
    assert_eq!(cost(&route(), at("2026-12-31T23:59:59Z")), bill("3", false, "0"));
    assert_eq!(cost(&route(), at("2027-01-01T00:00:00Z")), bill("6", false, "0"));
    assert_eq!(cost(&route(), json!({"usage": {"input": 3}, "reported_usd": "4"})), bill("4", false, "0"));

    let unknown = bill("0", true, "9");
    assert_eq!(cost(&route(), json!({})), unknown);
    assert_eq!(cost(&Route::default(), at("2027-01-01T00:00:00Z")), unknown);
    assert_eq!(log([reserved("9"), attempt(json!({"usage": {}}))]).bill(&Route::default()), unknown);
    for free in ["price = { input = 0, output = 0 }", "baseline = 'chance'"] {
        assert_eq!(cost(&toml::from_str(free).unwrap(), json!({})), Bill::default(), "{free}");
    }
}

#[test]
fn a_request_that_was_in_flight_at_a_crash_counts_at_its_worst_case() {
    let records = [reserved("10"), reserved("20"), began(), reserved("40"), reply("m", ""), reserved("80")];
    let sum = log(records).bill(&route());
    // It was sent at a price of 7.
    assert_eq!(sum, Bill { lowered: usd("4"), ..bill("3", false, "110") });
    assert_eq!((sum.cost(), sum.against_budget()), (Some(usd("3")), usd("117")));
    assert_eq!((sum + bill("1", true, "0")).cost(), None);
}

#[test]
fn what_the_plan_no_longer_holds_is_priced_anew_only_for_the_same_model() {
    let trial = |route: &'static str, case: &'static str| TrialId {
        route: route.into(),
        case: case.into(),
        repeat: 1,
        request: Digest::of(""),
    };
    let lines =
        [("gone", "1", "m"), ("a", "1", "m"), ("a", "2", "m"), ("a", "3", "m"), ("a", "4", "earlier")]
            .map(|(route, case, model)| reply(model, "").to_line(&trial(route, case)).unwrap());
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(JOURNAL_FILE), lines.concat()).unwrap();
    let mut history = History::read(folder.path(), |_| None).unwrap();
    assert!(history.has_route("gone") && !history.has_route("b"));
    assert!(history.has(&trial("a", "1")));
    assert_eq!(history.take(&trial("a", "1")).attempts().count(), 1);
    assert!(!history.has(&trial("a", "1")));
    let rest = Bill { lowered: usd("8"), ..bill("20", false, "0") };
    assert_eq!(history.rest(&[RouteInfo::new("a", &route())]), (4, rest));
}

fn intended(label: &str, item: usize) -> Record {
    let (label, at, usd) = (label.into(), Default::default(), usd("5"));
    Record::Batch(BatchStage::Intended(Intent {
        label,
        item,
        items: 3,
        at,
        usd,
        retry: false,
        asked_again: false,
    }))
}

#[test]
fn a_batch_holds_its_reservation_until_it_is_answered_or_withdrawn() {
    for (last, is_in_batch, expected) in [
        (
            Record::Batch(BatchStage::Created { label: "x".into(), id: "1".into() }),
            true,
            bill("0", false, "15"),
        ),
        (Record::Batch(BatchStage::Withdrawn), false, bill("0", false, "10")),
        (fault(Cause::ServerError, false), false, bill("0", false, "10")),
        (fault(Cause::ErrorInBody, false), false, bill("0", false, "15")),
    ] {
        let log = log([reserved("10"), intended("x", 0), last]);
        assert_eq!((log.is_in_batch, log.bill(&route())), (is_in_batch, expected));
    }
}

#[test]
fn a_batch_is_open_while_one_of_its_trials_waits() {
    let mut history = History::default();
    for (case, record) in [
        ("a", intended("x", 0)),
        ("b", intended("x", 1)),
        ("c", intended("x", 2)),
        ("d", intended("y", 0)),
        ("a", Record::Batch(BatchStage::Created { label: "x".into(), id: "1".into() })),
        ("a", reply("m", "")),
        ("c", Record::Batch(BatchStage::Withdrawn)),
        ("d", reply("m", "")),
    ] {
        history.add(
            &TrialId { route: "a".into(), case: case.into(), repeat: 1, request: Digest::of("") },
            record,
        );
    }
    let open =
        history.take_open_batches().into_iter().map(|it| (it.id, Vec::from_iter(it.waiting.into_keys())));
    assert_eq!(Vec::from_iter(open), [(Some("1".into()), vec![1])]);
}

#[test]
fn a_reply_that_was_aborted_or_lost_in_the_users_code_may_have_been_billed() {
    for (cause, status, unconfirmed) in [
        ("aborted", None, "0"),
        ("aborted", Some(200), "5"),
        ("rejected", Some(400), "0"),
        ("crash", None, "5"),
    ] {
        let failed = attempt(json!({"fault": {"cause": cause, "message": ""}, "status": status}));
        assert_eq!(log([reserved("5"), failed]).bill(&route()), bill("0", false, unconfirmed), "{cause}");
    }
    let turned_away =
        [Cause::Rejected, Cause::Crash, Cause::BadKey].map(|it| Failure::Fault(it).is_turned_away());
    assert_eq!(turned_away, [true, true, false]);
}

#[test]
fn a_try_that_the_site_ended_before_any_request_is_made_again() {
    for (cause, alone) in [
        (Cause::SiteDown, Asking::First),
        (Cause::FaultyTask, Asking::First),
        (Cause::Rejected, Asking::AfterFailure),
    ] {
        assert_eq!(due(TaskLoop, &log([began(), fault(cause, false)])), Some(alone), "{cause:?}");
        assert_eq!(
            due(TaskLoop, &log([began(), reply("m", ""), fault(cause, false)])),
            Some(Asking::AfterFailure)
        );
    }
}

#[test]
fn what_a_route_that_never_answered_turned_away_is_asked_again() {
    let trial = TrialId { route: "a".into(), case: "a".into(), repeat: 1, request: Digest::of("") };
    let mut history = History::default();
    history.add(&trial, fault(Cause::Rejected, false));
    let log = history.excusing(&[RouteInfo::new("a", &route())]).take(&trial);
    assert_eq!(due(AskOnce, &log), Some(Asking::First));
}

#[test]
fn a_run_that_is_scored_anew_is_read_as_it_was_told() {
    let resize = Resize { factor: 7, ..Resize::default() };
    let read_as =
        ReadAs { coordinates: Convention::Percent, reader: ReaderName::Bare, pattern: None, resize };
    let read = reading(&RouteInfo { read_as: Some(read_as), ..RouteInfo::new("a", &route()) }).unwrap();
    assert_eq!((read.convention, read.asked, read.resize), (Convention::Percent, Convention::Grid, resize));
    assert!(read.reader.read("(1, 2)").is_ok());
}

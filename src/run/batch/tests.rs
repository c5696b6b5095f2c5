//! What each round reserves and each result settles, to the dollar. Nothing is sent.

use std::collections::BTreeSet;
use std::path::Path;

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::*;
use crate::edition::Edition;
use crate::journal::{Attempt, BatchStage, Intent, TrialLog};
use crate::money::ServiceTier;
use crate::protocol::batch::Outcome;
use crate::protocol::{Cause, Fault, Protocol};
use crate::run::Options;
use crate::run::screens::Screens;
use crate::strategy::Asking;
use crate::track::TrackName;

fn usd(dollars: f64) -> Usd {
    dollars.to_string().parse().unwrap()
}

/// A route whose worst case is so many dollars: in a batch if it is Anthropic's, and else as usual.
fn route(name: &str, provider: &str, dollars: f64) -> String {
    let (protocol, output) =
        if provider == "anthropic" { (provider, 2e6 * dollars) } else { ("openai-chat", 1e6 * dollars) };
    format!(
        "[route.{name}]\nprovider = '{provider}'\nprotocol = '{protocol}'\nbase_url = 'http://127.0.0.1/v1'\n\
        model = 'm'\nmax_output_tokens = 1\nprice = {{ input = 0, output = {output} }}\n"
    )
}

fn batched(name: &str, dollars: f64) -> String {
    route(name, "anthropic", dollars)
}

/// Unless tracks are named, each route has 4 cases and 10 repeats. `test` also gets the ends of trials that were announced.
fn with_plan<T>(
    budget: f64,
    routes: &str,
    test: impl FnOnce(&mut Batches, &mut Plan, &RefCell<Vec<bool>>) -> T,
) -> T {
    let dir = tempfile::tempdir().unwrap();
    let corpus = json!(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1/corpus"));
    let tracks = if routes.starts_with("tracks") { "" } else { "tracks = ['grounding']" };
    let (file, keys) = (dir.path().join("e.toml"), Default::default());
    std::fs::write(&file, format!("corpus = {corpus}\n{tracks}\nrepeats = 10\n{routes}")).unwrap();
    let edition = Edition::load(file.to_str().unwrap(), &Default::default(), &keys).unwrap();
    let options = Options {
        name: "e".into(),
        dir: dir.path().join("run"),
        suite: None,
        selection: Default::default(),
        retry_failed: false,
        batch: true,
        budget: Some(usd(budget)),
        assume_keys: true,
    };
    let corpus = edition.open_corpus(corpus.as_str().unwrap(), None).unwrap();
    let mut plan = Plan::new(&edition, corpus, &keys, &options).unwrap();
    let (folder, stop) = (LockedFolder::open_new(&options.dir).unwrap(), CancellationToken::new());
    let (client, ends) =
        (http::client(plan.routes.iter().map(|own| &own.route)).unwrap(), RefCell::new(Vec::new()));
    let observe = |event| {
        if let Event::TrialEnded { failed, .. } = event {
            ends.borrow_mut().push(failed);
        }
    };
    let mut batches = Batches {
        folder: &folder,
        client: &client,
        stop: &stop,
        observe: &observe,
        began: jiff::Timestamp::now(),
        lanes: BTreeMap::new(),
        wants_round: false,
        budget_reached: false,
        held_back: 0,
        collected: HashSet::new(),
        sought_since: RefCell::default(),
        failing: HashMap::new(),
        out_of_reach: HashSet::new(),
    };
    batches.open_lanes(&plan).now_or_never().unwrap();
    test(&mut batches, &mut plan, &ends)
}

/// Of route `a`, with a dollar reserved for each trial.
fn open(label: &str, size: usize) -> OpenBatch {
    let (label, at) = (label.to_owned(), jiff::Timestamp::from_second(1_800_000_000).unwrap());
    let waiting = (0..size).map(|item| {
        let trial = TrialId {
            route: "a".into(),
            case: item.to_string().into(),
            repeat: 1,
            request: Digest::of(&label),
        };
        let (label, usd) = (label.clone(), usd(1.0));
        (item, (trial, Intent { label, item, items: size, at, usd, retry: true, asked_again: true }))
    });
    OpenBatch { waiting: waiting.collect(), id: Some(label.clone()), label, route: "a".into(), at, size }
}

fn attempt(fields: Value) -> Record {
    Record::Attempt(serde_json::from_value(fields).unwrap())
}

fn fault(cause: Cause) -> Record {
    attempt(json!({"fault": {"cause": cause, "message": ""}}))
}

/// How many trials each route is sent, whether the budget is reached, and how many are held back.
fn round(batches: &mut Batches, plan: &Plan, share: Option<Usd>) -> (Vec<usize>, bool, usize) {
    let chosen = batches.choose(plan, share).unwrap();
    (chosen.values().map(Vec::len).collect(), batches.budget_reached, batches.held_back)
}

#[test]
fn a_round_reserves_what_the_budget_has_left_and_no_more() {
    with_plan(10.0, &(batched("a", 1.0) + &batched("b", 1.0)), |batches, plan, _| {
        assert_eq!(round(batches, plan, None), (vec![5, 5], false, 0));
        assert_eq!(round(batches, plan, Some(usd(4.5))).0, [2, 2]);
        for (spent, sent, is_reached) in
            [(4.0, vec![3, 3], false), (9.0, vec![1], false), (9.5, vec![], true)]
        {
            plan.spent = usd(spent);
            assert_eq!(round(batches, plan, None), (sent, is_reached, 0), "{spent}");
        }
        // What is open may cost less than was reserved, so the budget is not reached yet.
        plan.batches.push(open("x", 3));
        for (spent, is_reached) in [(12.0, false), (12.5, true)] {
            plan.spent = usd(spent);
            assert_eq!(round(batches, plan, None), (vec![], is_reached, 0), "{spent}");
        }
        plan.spent = Usd::ZERO;
        batches.lanes.get_mut(&0).unwrap().most_open = 5;
        assert_eq!(round(batches, plan, None).0, [2, 8]);
        // A reply that cost more than the worst case raises it.
        plan.routes[1].dearest = usd(2.0);
        assert_eq!(round(batches, plan, None).0, [2, 4]);
    });
    with_plan(10.0, &batched("a", 0.0), |batches, plan, _| {
        plan.spent = usd(11.0);
        assert_eq!(round(batches, plan, None), (vec![40], false, 0));
    });
}

#[test]
fn routes_finish_first_if_they_take_a_quarter_of_the_budget_together() {
    let routes = batched("a", 1.0) + &batched("b", 0.125);
    with_plan(20.0, &routes, |batches, plan, _| {
        assert_eq!(round(batches, plan, None).0, [15, 40]);
        // Once a route has answers, their mean cost counts: 0.125 for each of 5.
        let own = &mut plan.routes[0];
        (own.left, own.in_batches, own.failed, own.bill.known) = (28, 4, 3, usd(0.625));
        assert_eq!(batches.finishers(plan).unwrap(), [].into());
        plan.routes[0].bill.known = usd(0.624);
        assert_eq!(batches.finishers(plan).unwrap(), [0].into());
    });
    with_plan(19.9, &routes, |batches, plan, _| assert_eq!(batches.finishers(plan).unwrap(), [].into()));
}

#[test]
fn a_later_round_that_adds_under_a_tenth_sends_only_retries() {
    with_plan(100.0, &batched("a", 1.0), |batches, plan, _| {
        let own = &mut plan.routes[0];
        (own.planned, own.bill.known, plan.spent) = (100, usd(60.0), usd(95.0));
        assert_eq!([5, 6].map(|trials| batches.adds_little(plan, &BTreeSet::new(), trials)), [true, false]);
        assert!(!batches.adds_little(plan, &[0].into(), 1));
        assert_eq!(round(batches, plan, None), (vec![5], false, 0), "a command's first round is sent");
        plan.batches.push(open("x", 1));
        assert_eq!(round(batches, plan, None), (vec![], true, 5));
        plan.batches.clear();
        batches.collected.insert(Digest::of(""));
        assert_eq!(round(batches, plan, None), (vec![], true, 5));
        assert_eq!(round(batches, plan, Some(usd(6.0))), (vec![6], false, 0));

        for case in 0..4 {
            let mut log = TrialLog::default();
            log.add(fault(Cause::ServerError));
            plan.routes[0].begun.get_mut().insert((case, 1), Some(log));
        }
        assert_eq!(round(batches, plan, None), (vec![4], true, 1));
        assert_eq!(round(batches, plan, Some(usd(4.0))), (vec![4], false, 0));
        // It is not the budget that keeps this round small.
        batches.lanes.get_mut(&0).unwrap().most_open = 5;
        assert_eq!(round(batches, plan, None), (vec![5], false, 0));
        batches.lanes.get_mut(&0).unwrap().most_open = 99;
        plan.routes[0].bill.known = usd(1.0);
        assert_eq!(round(batches, plan, None), (vec![5], false, 0), "a route that will finish goes on");
    });
}

#[test]
fn a_trial_that_got_its_result_in_this_command_is_sent_again_only_as_its_retry() {
    for (cause, asking, again) in
        [(Cause::ServerError, Asking::Retry, 40), (Cause::Rejected, Asking::AfterFailure, 39)]
    {
        with_plan(100.0, &batched("a", 1.0), |batches, plan, _| {
            let mut log = TrialLog::default();
            log.add(fault(cause));
            plan.routes[0].begun.get_mut().insert((0, 1), Some(log));
            let chosen = batches.choose(plan, None).unwrap().remove(&0).unwrap();
            batches.collected.insert(chosen.iter().find(|it| it.asking == asking).unwrap().trial.key());
            assert_eq!(round(batches, plan, None).0, [again]);
        });
    }
}

#[test]
fn batches_share_the_budget_with_other_routes_by_their_worst_cases() {
    let share = |other: f64, spent: f64| {
        with_plan(100.0, &(batched("a", 1.0) + &route("b", "xai", other)), |batches, plan, _| {
            plan.spent = usd(spent);
            batches.share_of_budget(plan).unwrap()
        })
    };
    // A cheap route is left all that it needs: 10 of the remaining 40, and 25 of 50.
    assert_eq!(
        [share(3.0, 20.0), share(0.25, 60.0), share(0.625, 50.0), share(1.0, 50.0)],
        [20.0, 30.0, 25.0, 25.0].map(usd)
    );
}

#[test]
fn a_result_replaces_its_reservation_with_its_cost() {
    with_plan(100.0, &batched("a", 1.0), |batches, plan, ends| {
        let batch = open("x", 6);
        let entries =
            |records: Vec<Record>| Vec::from_iter(batch.waiting.values().map(|it| it.0.clone()).zip(records));
        (plan.spent, plan.batches) = (usd(10.0), vec![batch.clone(), open("y", 1)]);
        let results = entries(vec![
            attempt(json!({"reply": {"text": ""}, "priced_usd": "0.25"})),
            Record::Batch(BatchStage::Withdrawn),
            Record::Batch(BatchStage::Withdrawn),
            Record::Batch(BatchStage::Created { label: "x".into(), id: "x".into() }),
            // It may have been billed, so its reservation stays.
            fault(Cause::Timeout),
            fault(Cause::Rejected),
        ]);
        batches.account_for(plan, 0, &batch, &results);
        assert_eq!((plan.spent, ends.take(), batches.collected.len()), (usd(6.25), vec![false, true], 3));
        assert_eq!(Vec::from_iter(plan.batches.iter().map(|batch| &*batch.label)), ["y"]);
        assert!(!batches.lanes[&0].is_stopped());
        batches.account_for(plan, 0, &batch, &entries(vec![fault(Cause::BadKey)]));
        assert!(batches.lanes[&0].is_stopped());
        assert_eq!(round(batches, plan, None), (vec![], false, 0));
    });
}

#[test]
fn a_result_is_priced_as_a_batch_of_the_day_it_was_sent_if_its_model_is_the_routes() {
    with_plan(100.0, &batched("a", 1.0), |batches, plan, _| {
        let (remote, intent) = (batches.remote(plan, 0).unwrap(), open("x", 1).waiting.remove(&0).unwrap().1);
        let result = |model: &str, status| {
            let usage = json!({"input_tokens": 1, "output_tokens": 3});
            let body = json!({"model": model, "content": [{"type": "text", "text": "a"}], "usage": usage});
            collect::attempt(&remote, &intent, Outcome::Response(status, &body))
        };
        let Attempt { at, retry, asked_again, tier, .. } = result("m", 200);
        assert_eq!((at, retry, asked_again, tier), (intent.at, true, true, Some(ServiceTier::Batch)));
        let prices = [result("m", 200), result("m", 500), result("other", 200)].map(|it| it.priced_usd);
        assert_eq!(prices, [Some(usd(3.0)), Some(usd(3.0)), None]);

        let not_run = Outcome::NotRun(Fault { cause: Cause::Rejected, message: "Too\r\nlarge".into() });
        assert_eq!(collect::attempt(&remote, &intent, not_run).fault.unwrap().message, "Too large");
    });
}

#[test]
fn a_full_queue_gets_smaller_batches_and_six_refusals_in_a_row_stop_a_route() {
    with_plan(100.0, &batched("a", 1.0), |batches, _, _| {
        let lane = batches.lanes.get_mut(&0).unwrap();
        for (cause, size, others, most) in [
            (Cause::ServerError, 40, 1, usize::MAX),
            (Cause::RateLimited, 40, 30, 30),
            (Cause::RateLimited, 40, 1, 10),
            (Cause::RateLimited, 3, 0, 1),
        ] {
            lane.refused(cause, size, others);
            assert_eq!(lane.most_open, most);
        }
        lane.served();
        // A refusal while other batches are open does not count.
        [0, 0, 0, 0, 0, 1, 1].into_iter().for_each(|others| lane.refused(Cause::ServerError, 1, others));
        assert!(!lane.is_stopped());
        lane.refused(Cause::ServerError, 1, 0);
        lane.served();
        assert!(lane.is_stopped());
    });
    let others = [OpenBatch { id: None, ..open("y", 4) }, OpenBatch { route: "b".into(), ..open("z", 8) }];
    assert_eq!(lane::open_items(&[&[open("x", 2)], &others[..]].concat(), "a"), 2);
}

#[test]
fn only_a_route_that_batches_serve_whole_is_planned_at_half_price() {
    let routes = [
        batched("a", 1.0),
        route("b", "xai", 1.0),
        batched("c", 1.0) + "vote = {}\n",
        batched("d", 1.0) + "extra_body = { service_tier = 'auto' }\n",
        "[route.e]\nbaseline = 'chance'\n".into(),
    ];
    with_plan(100.0, &routes.concat(), |batches, plan, _| {
        assert_eq!(Vec::from_iter(batches.lanes.keys()), [&0]);
        let mut priced = |wants_batches| {
            (plan.wants_batches, plan.warnings) = (wants_batches, Vec::new());
            plan.price_as_batches();
            let halved =
                plan.routes.iter().filter(|own| own.route.sent.service_tier == Some(ServiceTier::Batch));
            (halved.map(|own| &*own.name).collect::<String>(), plan.warnings.len())
        };
        assert_eq!([priced(false), priced(true)], [(String::new(), 0), ("a".into(), 4)]);
    });
}

#[test]
fn each_track_weighs_in_the_share_by_its_own_worst_case() {
    let by_input = batched("a", 0.0).replace("input = 0", "input = 1000");
    let routes = format!("tracks = ['grounding', 'presence']\n{by_input}{}", route("b", "xai", 1.0));
    with_plan(100.0, &routes, |batches, plan, _| {
        let worst = |case| {
            rounds::worst_cost(plan, &plan.routes[0], &batches.lanes[&0].route, case).unwrap().to_f64()
        };
        let own = 40.0 * worst(0) + 20.0 * worst(4);
        assert!((batches.share_of_budget(plan).unwrap().to_f64() - 100.0 * own / (own + 60.0)).abs() < 2e-4);
    });
}

#[test]
fn tasks_and_commands_take_no_batches_and_an_unknown_server_may() {
    assert_eq!([TrackName::Task, TrackName::Grounding].map(uses_batches_for), [false, true]);
    let takes = |protocol| lane::takes_batches(&toml::from_str(&format!("protocol = '{protocol}'")).unwrap());
    assert_eq!(["json-lines", "anthropic"].map(takes), [Some(false), None]);
}

#[test]
fn a_batch_that_cannot_be_read_is_waited_for_only_while_the_fault_may_pass() {
    for (cause, patience, has_lane, is_waited_for) in [
        (Cause::ServerError, 600, true, true),
        (Cause::ServerError, 0, true, false),
        (Cause::ServerError, 600, false, false),
        (Cause::BadKey, 600, true, false),
    ] {
        with_plan(100.0, &batched("a", 1.0), |batches, plan, _| {
            plan.routes[0].route.paced.max_outage_seconds = patience;
            batches.lanes.retain(|_, _| has_lane);
            let (batch, remote) = (open("x", 1), batches.remote(plan, 0).unwrap());
            batches.note_failure(&batch, &remote, &Fault { cause, message: String::new() });
            assert_eq!(batches.remote_for(plan, &batch).is_some(), is_waited_for, "{cause:?} {patience}");
        });
    }
}

#[test]
fn a_refused_batch_is_sent_again_at_once_only_if_no_other_is_open() {
    with_plan(100.0, &batched("a", 1.0), |batches, plan, _| {
        let full = Fault { cause: Cause::RateLimited, message: String::new() };
        for others in [vec![open("x", 1)], Vec::new()] {
            plan.batches = others;
            batches.refused(plan, 0, 8, &full);
            assert_eq!((batches.wants_round, batches.lanes[&0].most_open), (plan.batches.is_empty(), 2));
        }
    });
}

#[test]
fn a_batch_takes_as_many_items_as_fit_and_at_least_one() {
    with_plan(100.0, &batched("a", 1.0), |batches, plan, _| {
        let trials = batches.choose(plan, None).unwrap().remove(&0).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        // Google takes 19 MB.
        plan.routes[0].route.sent.protocol = Some(Protocol::Gemini);
        for (bytes, expected) in [(6_400_000, 2), (19_000_000, 1)] {
            batches
                .lanes
                .get_mut(&0)
                .unwrap()
                .route
                .sent
                .extra_body
                .insert("a".into(), "a".repeat(bytes).into());
            let screens = Screens::new(&plan.run.corpus);
            let items = runtime.block_on(batches.items(plan, 0, "x", &trials[..3], &screens));
            assert_eq!(items.unwrap().len(), expected);
        }
    });
}

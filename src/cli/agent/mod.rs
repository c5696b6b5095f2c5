//! `bench agent`.

mod person;

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::interrupt::{Interrupts, until_interrupted};
use super::output::{error, note, warn};
use super::{Exit, Output, block_on};
use crate::agent::freeze;
use crate::browsing::Way;
use crate::browsing::trace::{self, Ending, Status, Step};
use crate::money::{Price, Usd};
use crate::operations::agent::{PreparedTask, TaskRequest, cost};
use crate::route::Keys;
use crate::run::{Event, FinishedTask};
use crate::text::{count, excerpt};
use person::Person;

/// Let a model do one task in a guarded browser. You confirm every write
#[derive(clap::Args)]
#[command(
    after_help = "`login` signs in with BENCH_SITE_USERNAME and BENCH_SITE_PASSWORD from the environment.\n\n\
    Examples:\n  bench agent --route anthropic/claude-sonnet-5-5 \"Mark order 1004 as Shipped\"\n  \
    bench agent --url http://localhost:8000/admin/ --route openai/gpt-6-luna \"Add the group Editors\" \\\n    \
    --check 'goto = \"/admin/auth/group/\", text = \"Editors\"'"
)]
pub struct Args {
    /// What to do, in plain words
    #[arg(required_unless_present = "freeze")]
    task: Option<String>,
    /// Where to begin [default: the built-in back office]
    #[arg(long)]
    url: Option<Url>,
    /// The model's route, or any model as PROVIDER/MODEL
    #[arg(long, value_name = "R", required_unless_present = "freeze")]
    route: Option<String>,
    /// The price of that route, in USD per million input and output tokens
    #[arg(long, value_name = "IN/OUT", value_parser = super::experiment::price)]
    price: Option<Price>,
    /// The edition that has the route
    #[arg(long, value_name = "NAME_OR_FILE", default_value = "agent")]
    edition: String,
    /// How the model sees the page
    #[arg(long, default_value = "hybrid")]
    way: Way,
    /// Further origins, rules and the login form [default: this origin only; every write needs confirming]
    #[arg(long, value_name = "FILE", requires = "url")]
    policy: Option<PathBuf>,
    /// How success shows, such as 'goto = "/groups", text = "Editors"'; may be repeated
    #[arg(long = "check", value_name = "CHECK", requires = "url")]
    checks: Vec<String>,
    /// Start signed in, with the cookies and storage that Playwright saved
    #[arg(long, value_name = "FILE", requires = "url")]
    storage_state: Option<PathBuf>,
    /// The step budget [default: the route's, or 50]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// A hard cap on the cost
    #[arg(long, value_name = "USD")]
    budget: Option<Usd>,
    /// Let the guard rule and stop nothing; only on the built-in back office
    #[arg(long, conflicts_with = "url")]
    observe_only: bool,
    /// The folder for the trace [default: traces/DATE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Let a well-known provider's key go to this other host; may be repeated
    #[arg(long = "allow-host", value_name = "HOST")]
    allowed_hosts: Vec<String>,
    /// Run no task, and draw the built-in `agent` corpus anew into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["task", "url", "route"])]
    freeze: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    if let Some(dir) = &args.freeze {
        let Some(cases) = until_interrupted(freeze::freeze(dir))? else { return Ok(Exit::Interrupted) };
        output
            .result(&json!({ "cases": cases }), || format!("{}: {}", dir.display(), count(cases, "case")))?;
        return Ok(Exit::Done);
    }
    let request = TaskRequest {
        task: args.task.unwrap_or_default().trim().to_owned(),
        url: args.url,
        route: args.route.unwrap_or_default(),
        price: args.price,
        edition: args.edition,
        way: args.way,
        policy: args.policy,
        storage_state: args.storage_state,
        checks: args.checks,
        max_steps: args.max_steps,
        budget: args.budget,
        observe_only: args.observe_only,
        out: args.out,
    };
    let task = request.prepare(&Keys::load(&args.allowed_hosts))?;
    task.warnings.iter().for_each(|warning| warn(warning));

    let stop = CancellationToken::new();
    let finished = block_on(async {
        let person = Person { stop: stop.clone() };
        let twice = Interrupts::listen()
            .twice(&stop, || note("Stopping after this step. Ctrl-C again leaves at once."));
        let observe = |event| {
            if let Event::Warning(warning) = event {
                warn(&warning);
            }
        };
        tokio::select! {
            finished = task.run(&person, &stop, &show, &observe) => finished.map(Some),
            () = twice => Ok(None),
        }
    })?;
    let Some(finished) = finished else { return Ok(Exit::Interrupted) };
    conclude(&task, &finished, output)?;
    if let Some(succeeded) = task.succeeded(&finished) {
        return Ok(if succeeded { Exit::Done } else { Exit::Failed });
    }
    Ok(match finished.trace.end.map(|end| end.ending) {
        Some(Ending::Done) => Exit::Done,
        None if stop.is_cancelled() => Exit::Interrupted,
        _ => Exit::Incomplete,
    })
}

fn show(step: &Step) {
    let mut lines = vec![format!("{:>3}  {}", step.label(), excerpt(&step.proposal, 200))];
    for ruling in &step.rulings {
        lines.push(format!("     {} {}: {ruling}", ruling.request.method, excerpt(&ruling.request.url, 120)));
    }
    if matches!(step.status, Status::Error | Status::NotValid | Status::Skipped) {
        lines.push(format!("     {}", excerpt(&step.result, 200)));
    }
    note(&lines.join("\n"));
}

fn conclude(task: &PreparedTask, finished: &FinishedTask, output: Output) -> Result<()> {
    finished.problem.iter().for_each(error);
    let (end, steps) = (finished.trace.end.as_ref(), trace::turns(&finished.trace.steps));
    let (page, succeeded) = (task.folder.dir().join("index.html"), task.succeeded(finished));
    let result = json!({
        "ending": end.map(|end| end.ending),
        "answer": end.map(|end| &end.answer),
        "success": succeeded,
        "checks": end.map(|end| &end.checks),
        "failure": finished.failure,
        "steps": steps,
        "cost_usd": finished.bill.cost(),
        "cost_unconfirmed_usd": finished.bill.unconfirmed,
        "replay": page.to_string_lossy(),
    });
    output.result(&result, || {
        let ending = end.map_or("the task was not finished", |end| end.ending.explanation());
        let answered = end.filter(|end| !end.answer.is_empty());
        let answer = answered.map_or(String::new(), |end| format!("Answer: {}\n", end.answer));
        let steps = count(steps, "step");
        let mut checks: String =
            end.iter().flat_map(|end| &end.checks).map(|finding| format!("{finding}\n")).collect();
        checks.extend(end.and(task.expected_answer()).map(|answer| format!("Expected answer: {answer}\n")));
        checks += match (succeeded, end) {
            (Some(true), _) => "The task succeeded.\n",
            (Some(false), _) => "The task did not succeed.\n",
            (None, Some(end)) if end.ending == Ending::Done => "Nothing checked that claim.\n",
            (None, _) => "",
        };
        format!(
            "After {steps}, {ending}.\n{answer}{checks}Cost:   {}\nReplay: {}",
            cost(finished),
            page.display()
        )
    })
}

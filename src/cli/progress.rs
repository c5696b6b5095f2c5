//! A bar for each route on a terminal, and plain lines elsewhere.

use std::cell::RefCell;
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::output::note;
use crate::journal::Failure;
use crate::money::Usd;
use crate::operations::run::RouteProgress;
use crate::run::Event;
use crate::run::advice::Explanation;
use crate::text::{excerpt, printable};

const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct Progress {
    bars: MultiProgress,
    routes: RefCell<Vec<Tally>>,
    explained: RefCell<Vec<(String, Failure)>>,
}

struct Tally {
    name: String,
    bar: Option<ProgressBar>,
    planned: usize,
    done: usize,
    failed: usize,
    /// Unknown once a reply's cost is.
    spent: Option<Usd>,
    changed: bool,
}

impl Tally {
    fn status(&self) -> String {
        format!("{} failed, {}", self.failed, self.spent.map_or("cost unknown".into(), Usd::rounded))
    }

    fn draw(&self) {
        if let Some(bar) = &self.bar {
            bar.set_message(self.status());
            bar.set_position(self.done as u64);
        }
    }
}

impl Progress {
    pub fn new(routes: &IndexMap<String, RouteProgress>) -> Self {
        let bars = MultiProgress::new();
        let width = routes.keys().map(|name| name.chars().count()).max().unwrap_or(0);
        let digits = routes.values().map(|own| own.planned.to_string().len()).max().unwrap_or(0);
        let template = format!(
            "{{prefix:{width}}} {{wide_bar:.cyan/dim}} {{pos:>{digits}}}/{{len:{digits}}} {{msg:24}}"
        );
        let style = ProgressStyle::with_template(&template)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("━╸─");
        let tally = |(name, &RouteProgress { planned, done, failed, spent }): (&String, &RouteProgress)| {
            let bar = || {
                bars.add(
                    ProgressBar::new(planned as u64)
                        .with_style(style.clone())
                        .with_prefix(printable(name).into_owned()),
                )
            };
            let tally = Tally {
                name: name.clone(),
                bar: (!bars.is_hidden()).then(bar),
                planned,
                done,
                failed,
                spent,
                changed: false,
            };
            tally.draw();
            tally
        };
        Self { routes: RefCell::new(routes.iter().map(tally).collect()), bars, explained: RefCell::default() }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::TrialEnded { route, failed } => self.update(route, |tally| {
                tally.done += 1;
                tally.failed += usize::from(failed);
            }),
            Event::Spent { route, usd } => self
                .update(route, |tally| tally.spent = tally.spent.zip(usd).map(|(before, now)| before + now)),
            Event::Failed(explanation) => {
                self.explain_once(&explanation).iter().for_each(|text| self.say(text))
            }
            Event::Note(message) => self.say(&message),
            Event::Warning(message) => self.say(&format!("warning: {message}")),
        }
    }

    /// `None` if this cause of this route has been explained.
    pub fn explain_once(
        &self,
        Explanation { route, failure, problem, remedy }: &Explanation,
    ) -> Option<String> {
        let (mut explained, cause) = (self.explained.borrow_mut(), (route.clone(), *failure));
        // Each faulty task needs its own mending, whichever route met it.
        let is_of_task = matches!(failure, Failure::Fault(cause) if cause.is_of_task());
        let cause = if is_of_task { (problem.clone(), *failure) } else { cause };
        (!explained.contains(&cause)).then(|| {
            explained.push(cause);
            format!("warning: {route}: {}\n  hint: {remedy}", excerpt(problem, 600))
        })
    }

    /// Never ends. Without a terminal it prints the routes that have moved, now and then.
    pub async fn keep_printing(&self) {
        loop {
            tokio::time::sleep(BETWEEN_LINES).await;
            self.print_lines();
        }
    }

    pub fn say(&self, message: &str) {
        if self.bars.is_hidden() {
            note(message);
        } else {
            // Not `suspend`, which panics once the terminal has closed, with replies in flight.
            let _ = self.bars.println(printable(message));
        }
    }

    pub fn finish(&self) {
        self.print_lines();
        self.routes.borrow().iter().filter_map(|tally| tally.bar.as_ref()).for_each(ProgressBar::abandon);
        if !self.bars.is_hidden() {
            note("\n");
        }
    }

    fn update(&self, route: usize, change: impl FnOnce(&mut Tally)) {
        let tally = &mut self.routes.borrow_mut()[route];
        change(tally);
        tally.changed = true;
        tally.draw();
    }

    fn print_lines(&self) {
        for tally in self.routes.borrow_mut().iter_mut().filter(|tally| tally.bar.is_none() && tally.changed)
        {
            note(&format!("{}: {}/{}, {}", tally.name, tally.done, tally.planned, tally.status()));
            tally.changed = false;
        }
    }
}

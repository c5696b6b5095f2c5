//! Arguments, progress and exit codes.

mod agent;
mod ask;
mod capture;
mod choice;
mod compare;
mod corpus;
mod doctor;
mod experiment;

mod gate;
mod generate;
mod help;
mod import;
mod init;
mod interrupt;
mod merge;
mod models;
mod output;
mod pick;
mod plan;

mod progress;
mod publish;
mod race;
mod rebuild;
mod recorded;
mod report;
mod review;
mod run;
mod score;
mod shell;
mod table;
mod verify;

use std::ffi::OsString;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::operations::block_on;
use output::Output;

/// How a command ended. The numbers are the process's exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// 0: done.
    Done = 0,
    /// 1: a gate or a verification failed, or the answer to a question is no.
    Failed = 1,
    /// 2: bad input or usage.
    BadInput = 2,
    /// 3: ran, but incomplete.
    Incomplete = 3,
    /// 130: interrupted.
    Interrupted = 130,
}

/// Which vision model can you trust with your user interface, and at what price?
#[derive(Parser)]
#[command(
    name = "bench",
    bin_name = "bench",
    version,
    after_help = "Only run, doctor, ask and agent contact a model. `bench COMMAND --help` gives flags and examples.\n\n\
    Start with:\n  bench run --edition pilot\n  bench run --route openai/gpt-6-luna"
)]
pub struct Cli {
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "one is made for each process")]
enum Command {
    Run(run::Args),
    Plan(plan::Args),
    Doctor(doctor::Args),
    Models(models::Args),
    Init(init::Args),
    Score(score::Args),
    Report(report::Args),
    Table(table::Args),
    Verify(verify::Args),
    Merge(merge::Args),
    Compare(compare::Args),
    Pick(pick::Args),
    Gate(gate::Args),
    Ask(ask::Args),
    Import(recorded::Import),
    Capture(capture::Args),
    Generate(generate::Args),
    #[command(subcommand)]
    Corpus(corpus::Command),
    Agent(agent::Args),
    /// Print a completion script for your shell
    #[command(
        after_help = "Example:\n  bench completions bash > ~/.local/share/bash-completion/completions/bench"
    )]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// Parses a command line and runs nothing. Gives the job, if it is an import.
#[cfg(any(test, fuzzing))]
pub fn parse<T: Into<OsString> + Clone>(
    arguments: impl IntoIterator<Item = T>,
) -> Option<Option<crate::import::Job>> {
    let command = Cli::try_parse_from(arguments).ok()?.command;
    Some(if let Command::Import(recorded::Import::Annotated(args)) = command {
        Some(args.job())
    } else {
        None
    })
}

pub fn main(arguments: impl Iterator<Item = OsString>) -> Exit {
    let typed: Vec<OsString> = arguments.collect();
    let matches = help::with_groups(Cli::command()).try_get_matches_from(&typed);
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { Exit::BadInput } else { Exit::Done };
        }
    };
    dispatch(cli.command, &typed, Output { json: cli.json }).unwrap_or_else(|error| {
        output::error(&error);
        Exit::BadInput
    })
}

fn dispatch(command: Command, typed: &[OsString], output: Output) -> Result<Exit> {
    match command {
        Command::Run(args) => run::run(args, typed, output),
        Command::Plan(args) => plan::run(args, output),
        Command::Doctor(args) => doctor::run(args, output),
        Command::Models(args) => models::run(args, output),
        Command::Init(args) => init::run(args, output),
        Command::Score(args) => score::run(args, output),
        Command::Report(args) => report::run(args, output),
        Command::Table(args) => table::run(args, output),
        Command::Verify(args) => verify::run(args, output),
        Command::Merge(args) => merge::run(args, output),
        Command::Compare(args) => compare::run(args, output),
        Command::Pick(args) => pick::run(args, output),
        Command::Gate(args) => gate::run(args, output),
        Command::Ask(args) => ask::run(args, output),
        Command::Import(args) => recorded::run(args, output),
        Command::Capture(args) => capture::run(args, output),
        Command::Generate(args) => generate::run(args, output),
        Command::Agent(args) => agent::run(args, output),
        Command::Corpus(command) => corpus::run(command, output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bench", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
    }
}

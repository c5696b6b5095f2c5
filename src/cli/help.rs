//! The list of commands in `bench --help`, grouped by what the user wants to do. clap has no headings
//! for subcommands, so the list is laid out here from each command's own description.

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Run models", &["run", "plan", "doctor", "models", "init", "merge"]),
    ("Get test data", &["capture", "generate", "import", "corpus"]),
    ("Score and publish", &["score", "report", "table", "verify"]),
    ("Make a decision", &["pick", "compare", "gate"]),
    ("Use a model", &["ask", "agent"]),
    ("Set up your shell", &["completions"]),
];

pub fn with_groups(bench: Command) -> Command {
    let (header, literal) = (bench.get_styles().get_header(), bench.get_styles().get_literal());
    let width = bench.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or_default();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        template += &format!("\n{header}{heading}:{header:#}\n");
        for command in names.iter().filter_map(|name| bench.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
            template += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    bench.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let bench = Cli::command();
        let mut commands: Vec<&str> = bench.get_subcommands().map(Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}

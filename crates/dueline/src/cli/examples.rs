//! An example in each command's help.

use clap::Command;

const EXAMPLES: &str = include_str!("examples.txt");

pub(super) fn added_to(root: Command) -> Command {
    root.mut_subcommands(|command| with_example(command, ""))
}

/// A command that has others under it shows the first of theirs.
fn with_example(command: Command, parents: &str) -> Command {
    let start = format!("{parents}{} ", command.get_name());
    let example = EXAMPLES
        .lines()
        .find(|line| format!("{line} ").starts_with(&start));
    let command = command.after_help(clap::builder::Resettable::from(
        example.map(|line| format!("Example:\n  dueline {line}").into()),
    ));
    command.mut_subcommands(|child| with_example(child, &start))
}

#[test]
fn every_command_has_an_example_that_it_accepts() {
    use clap::CommandFactory;

    let root = added_to(super::Cli::command());
    let mut commands = Vec::from_iter(root.get_subcommands());
    while let Some(command) = commands.pop() {
        assert!(command.get_after_help().is_some(), "{command} has none");
        commands.extend(command.get_subcommands());
    }
    for line in EXAMPLES.lines() {
        let words = shlex::split(&format!("dueline {line}")).unwrap();
        root.clone()
            .try_get_matches_from(words)
            .unwrap_or_else(|error| panic!("{line}: {error}"));
    }
}

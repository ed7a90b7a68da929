//! Adds an example to each command's help.

use clap::Command;

/// One example on each line, without the leading `dueline`.
const EXAMPLES: &str = include_str!("examples.txt");

/// Adds an example to the help of every command under `root`.
pub(super) fn add_to_help(root: Command) -> Command {
    root.mut_subcommands(|command| add_example(command, ""))
}

/// Gives a command the first example that starts with its full name, and does the same for its
/// subcommands. `parent_prefix` holds the names of the commands above it, each followed by a space.
fn add_example(mut command: Command, parent_prefix: &str) -> Command {
    let prefix = format!("{parent_prefix}{} ", command.get_name());
    let example = EXAMPLES
        .lines()
        .find(|line| format!("{line} ").starts_with(&prefix));

    if let Some(example) = example {
        command = command.after_help(format!("Example:\n  dueline {example}"));
    }
    command.mut_subcommands(|child| add_example(child, &prefix))
}

#[test]
fn every_command_has_an_example_that_it_accepts() {
    use clap::CommandFactory;

    let root = add_to_help(super::Cli::command());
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

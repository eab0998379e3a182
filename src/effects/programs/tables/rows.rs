//! The rows as the running program sees them. `docs/programs.md` describes the keys behind them.
//!
//! A field named `options` is a spec for `Args`. Other lists of options are space-separated, as
//! `Args::values` takes them.

use crate::effects::{Access, Act, Writes};

/// A program is all the rows that carry one name.
pub struct Program {
    pub name: &'static str,
    pub service: Option<&'static Service>,
    /// The first whose subcommand fits the call applies.
    pub wrappers: &'static [&'static Wrapper],
    pub reader: Option<&'static Reader>,
    /// The first that fits the call applies.
    pub writers: &'static [&'static Writer],
    /// The first that fits the call applies.
    pub needs: &'static [&'static Needs],
    /// Whether its operands name commands, packages or tests, and are never run as a command.
    pub only_names_commands: bool,
}

impl Program {
    /// Whether a row says what the program does, and not only what it does not do.
    pub fn is_described(&self) -> bool {
        self.service.is_some() || self.reader.is_some() || !self.wrappers.is_empty()
    }
}

/// A service is a program whose subcommand says what it does.
pub struct Service {
    pub options: &'static str,
    /// Any one of these makes every verb harmless.
    pub harmless_with: &'static [OptionTest],
    /// Options whose value is the address of the service, which may be on this machine.
    pub endpoint: &'static str,
    /// The first that matches decides.
    pub verbs: &'static [Verb],
}

/// A verb is one kind of call to a service, and what such a call does.
pub struct Verb {
    /// What the operands begin with.
    pub words: &'static [VerbWord],
    /// Whether no operand may follow the words.
    pub exact: bool,
    /// One of these must hold, if there are any.
    pub with: &'static [OptionTest],
    /// None of these may hold.
    pub without: &'static [OptionTest],
    /// `None` for a harmless verb, which is an exception to the verbs after it.
    pub act: Option<Act>,
}

/// A verb word is one position in a verb.
pub enum VerbWord {
    /// One operand that matches any of these lower-case wildcard patterns.
    OneOf(&'static [&'static str]),
    /// Any number of operands.
    Gap,
}

/// An option test asks whether a call has an option.
pub struct OptionTest {
    pub name: &'static str,
    /// A wildcard pattern that the option's value must match.
    pub value: Option<&'static str>,
}

/// A wrapper is a program that runs another.
pub struct Wrapper {
    /// The subcommands that wrap, if the program has others.
    pub subcommands: &'static [&'static str],
    pub options: &'static str,
    /// How many operands come before the command, such as a time limit.
    pub leading: usize,
    /// Options whose value is the folder to run in.
    pub folder: &'static str,
    /// Options whose value is shell code.
    pub code: &'static str,
    pub form: Form,
    /// Whether it runs the command as another user.
    pub escalates: bool,
    /// Whether it puts the values of `.env` into the command's environment.
    pub loads_dotenv: bool,
    /// Whether it starts a shell when it is given no command.
    pub opens_shell: bool,
}

/// A form is the way in which a wrapper takes its command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As a program and its arguments.
    Words,
    /// The same, after any number of operands of its own and `--`.
    AfterDashes,
    /// As operands that it joins into one line for a shell.
    Joined,
    /// As one line for a shell in each operand.
    EachOperand,
}

/// A reader is a program that shows its files or its input.
pub struct Reader {
    pub options: &'static str,
    /// How many operands come before the files, such as a pattern or a script.
    pub leading: usize,
    /// With any one of these, it rewrites its files and shows nothing.
    pub in_place: &'static [OptionTest],
    /// Options whose value is a file that it writes.
    pub writes: &'static str,
    pub output: Output,
}

/// An output is what a reader shows of its input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// Some of the lines, unchanged.
    Lines,
    /// Something made from the input.
    Derived,
    /// The input in or out of an encoding.
    Encoded,
    /// Nothing that gives the input away.
    Nothing,
}

/// A writer says, of some calls to a program, how far their effects tell what they write.
pub struct Writer {
    pub options: &'static str,
    /// The operands must begin with the words of one of these, if there are any.
    pub subcommands: &'static [&'static str],
    /// One of these options must be given, if there are any.
    pub with: &'static str,
    /// No argument may match one of these wildcard patterns.
    pub unless: &'static [&'static str],
    pub most_operands: Option<usize>,
    pub writes: Writes,
}

/// Needs say what some calls to a program must have beyond the fence.
pub struct Needs {
    pub options: &'static str,
    /// The operands must begin with the words of one of these, if there are any.
    pub subcommands: &'static [&'static str],
    /// One of these must hold, if there are any.
    pub with: &'static [OptionTest],
    pub cannot_run_inside: bool,
    /// The folders that it may write where they exist.
    pub folders: &'static [&'static str],
    /// The folders that it may write, and that are made for it.
    pub makes: &'static [&'static str],
    /// The files that it may write, and that are made empty for it.
    pub files: &'static [&'static str],
}

/// A tool is one kind of call to an MCP server, and what such a call does.
pub struct Tool {
    /// Space-separated patterns. With none, the row is for tools that no other row names.
    pub names: &'static str,
    /// Space-separated patterns. With none, the row is for any server.
    pub servers: &'static str,
    /// One of these tests of the input must hold, if there are any.
    pub with: &'static [&'static str],
    /// None of these may hold.
    pub without: &'static [&'static str],
    /// The arguments that hold what the effect is on.
    pub arguments: &'static [&'static str],
    pub effect: ToolEffect,
}

/// This says what a tool does with its arguments.
#[derive(Clone, Copy)]
pub enum ToolEffect {
    Harmless,
    Act(Act),
    File(Access),
    Shell,
    Sql,
    /// The same as this command, whose input the arguments are.
    Run(&'static str),
}

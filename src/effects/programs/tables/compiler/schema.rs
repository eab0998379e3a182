//! What a table's file may hold. `docs/programs.md` describes each key.

use std::path::Path;
use std::{fs, io};

use serde::Deserialize;

/// Among a verb's words, this stands for any number of operands.
pub const GAP: &str = "**";

/// In a wrapper's example, this stands for the command that it runs.
pub const COMMAND: &str = "COMMAND";

/// A table is the rows of one file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    #[serde(skip)]
    pub file: String,
    #[serde(default, rename = "service")]
    pub services: Vec<Service>,
    #[serde(default, rename = "wrapper")]
    pub wrappers: Vec<Wrapper>,
    #[serde(default, rename = "reader")]
    pub readers: Vec<Reader>,
    #[serde(default, rename = "namer")]
    pub namers: Vec<Namer>,
    #[serde(default, rename = "writer")]
    pub writers: Vec<Writer>,
    #[serde(default)]
    pub needs: Vec<Needs>,
    #[serde(default, rename = "tool")]
    pub tools: Vec<Tool>,
}

impl Table {
    /// Reads one file's text. The error names the file, and shows the line.
    pub fn parse(file: &str, text: &str) -> Result<Self, String> {
        match toml::from_str::<Self>(text) {
            Ok(table) => Ok(Self { file: file.to_owned(), ..table }),
            Err(error) => Err(format!("{file}: {error}")),
        }
    }

    /// Reads every TOML file of a folder, in the order of their names.
    pub fn read_all(folder: &Path) -> io::Result<Vec<Self>> {
        let mut tables = Vec::new();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "toml") {
                let text = fs::read_to_string(&path)?;
                tables.push(Self::parse(&path.to_string_lossy(), &text).map_err(io::Error::other)?);
            }
        }
        tables.sort_by(|one, other| one.file.cmp(&other.file));
        Ok(tables)
    }
}

/// A service is a program whose subcommand says what it does.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub names: Vec<String>,
    #[serde(default)]
    pub options: Options,
    #[serde(default)]
    pub harmless_with: Vec<OptionTest>,
    #[serde(default)]
    pub endpoint: Vec<String>,
    #[serde(rename = "verb")]
    pub verbs: Vec<Verb>,
}

/// Options are grouped by how many values they take.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub flag: Vec<String>,
    pub value: Vec<String>,
    pub attached_value: Vec<String>,
    pub two_values: Vec<String>,
}

impl Options {
    /// Every option that takes a value.
    pub fn with_value(&self) -> impl Iterator<Item = &String> {
        self.value.iter().chain(&self.attached_value).chain(&self.two_values)
    }

    /// Every option.
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.flag.iter().chain(self.with_value())
    }
}

/// An option test is written as on a command line: `--raw`, or `--output=json*`.
#[derive(Deserialize, PartialEq)]
#[serde(from = "String")]
pub struct OptionTest {
    pub name: String,
    pub value: Option<String>,
}

impl From<String> for OptionTest {
    fn from(text: String) -> Self {
        match text.split_once('=') {
            Some((name, value)) => Self { name: name.to_owned(), value: Some(value.to_owned()) },
            None => Self { name: text, value: None },
        }
    }
}

/// A verb is one kind of call to a service, and what such a call does.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verb {
    #[serde(default)]
    pub words: Vec<Word>,
    #[serde(default)]
    pub exact: bool,
    #[serde(default)]
    pub with: Vec<OptionTest>,
    #[serde(default)]
    pub without: Vec<OptionTest>,
    pub effect: Effect,
    // The checker asks for the examples, because its message can name the row.
    #[serde(default)]
    pub hit: String,
    #[serde(default)]
    pub miss: String,
}

/// A word is one position in a verb.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a word, or a list of words to choose from")]
pub enum Word {
    One(String),
    AnyOf(Vec<String>),
}

impl Word {
    /// The patterns of which an operand must match one.
    pub fn choices(&self) -> &[String] {
        match self {
            Self::One(word) => std::slice::from_ref(word),
            Self::AnyOf(words) => words,
        }
    }

    /// Whether it stands for any number of operands.
    pub fn is_gap(&self) -> bool {
        matches!(self, Self::One(word) if word == GAP)
    }
}

/// An effect is what a verb does. All but `Harmless` are named as in `effects::Act`.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Harmless,
    Spend,
    Upload,
    Reveal,
    Deploy,
    Release,
    WriteDevice,
    DestroyData,
    WriteData,
    DisruptMachine,
    Sweep,
    LoosenProtection,
    Risky,
    DisableGuard,
}

/// A wrapper is a program that runs another.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wrapper {
    pub names: Vec<String>,
    pub subcommands: Vec<String>,
    pub options: Options,
    pub leading: usize,
    pub folder: Vec<String>,
    pub code: Vec<String>,
    pub form: Form,
    pub escalates: bool,
    pub loads_dotenv: bool,
    pub opens_shell: bool,
    pub example: String,
}

/// A form is the way in which a wrapper takes its command.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    #[default]
    Words,
    AfterDashes,
    Joined,
    EachOperand,
}

/// A reader is a program that shows its files or its input.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reader {
    pub names: Vec<String>,
    pub options: Options,
    pub leading: usize,
    pub in_place: Vec<OptionTest>,
    pub writes: Vec<String>,
    pub output: Output,
}

/// An output is what a reader shows of its input.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    Lines,
    #[default]
    Derived,
    Encoded,
    Nothing,
}

/// A namer is a program whose operands name commands, packages or tests, and are never run.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Namer {
    pub names: Vec<String>,
}

/// A writer says, of some calls to a program, how far their effects tell what they write.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Writer {
    pub names: Vec<String>,
    pub options: Options,
    pub subcommands: Vec<String>,
    pub with: Vec<String>,
    pub unless: Vec<String>,
    pub most_operands: Option<usize>,
    pub writes: Writes,
}

/// This says how far the effects of a call tell what it writes.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Writes {
    #[default]
    Named,
    Followed,
}

/// Needs say what some calls to a program must have beyond the fence.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Needs {
    pub names: Vec<String>,
    pub options: Options,
    pub subcommands: Vec<String>,
    pub with: Vec<OptionTest>,
    pub cannot_run_inside: bool,
    pub folders: Vec<String>,
    pub makes: Vec<String>,
    pub files: Vec<String>,
}

/// A tool is one kind of call to an MCP server, and what such a call does.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    #[serde(default)]
    pub names: Vec<String>,
    #[serde(default)]
    pub words: Vec<String>,
    #[serde(default)]
    pub servers: Vec<String>,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub without: Vec<String>,
    pub effect: ToolEffect,
    #[serde(default)]
    pub arguments: Vec<String>,
    pub command: Option<String>,
    pub hit: String,
    pub miss: String,
}

/// A tool's effect is a verb's, or says what its arguments are.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case", expecting = "expected an effect of a tool")]
pub enum ToolEffect {
    Read,
    Write,
    Append,
    Edit,
    Delete,
    Shell,
    Sql,
    Run,
    #[serde(untagged)]
    OfVerb(Effect),
}

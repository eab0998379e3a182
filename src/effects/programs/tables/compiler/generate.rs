//! Writes checked tables as Rust statics of the types in `rows`. Examples are left out.

use std::collections::BTreeMap;

use super::schema::{
    Effect, Needs, OptionTest, Options, Reader, Service, Table, Tool, ToolEffect, Verb, Word,
    Wrapper, Writer,
};

/// The statics that hold one program's rows, each as a reference to it in Rust.
#[derive(Default)]
struct Program {
    service: Option<String>,
    wrappers: Vec<String>,
    reader: Option<String>,
    writers: Vec<String>,
    needs: Vec<String>,
    only_names_commands: bool,
}

/// The Rust source that `registry` includes.
pub fn rust(tables: &[Table]) -> String {
    let mut statics = Vec::new();
    let mut programs: BTreeMap<&str, Program> = BTreeMap::new();
    for table in tables {
        for row in &table.services {
            let reference = define(&mut statics, "Service", &service(row));
            for name in &row.names {
                programs.entry(name).or_default().service = Some(reference.clone());
            }
        }
        for row in &table.wrappers {
            let reference = define(&mut statics, "Wrapper", &wrapper(row));
            for name in &row.names {
                let wrappers = &mut programs.entry(name).or_default().wrappers;
                // A row without subcommands fits every call, so it goes last.
                let position = if row.subcommands.is_empty() { wrappers.len() } else { 0 };
                wrappers.insert(position, reference.clone());
            }
        }
        for row in &table.readers {
            let reference = define(&mut statics, "Reader", &reader(row));
            for name in &row.names {
                programs.entry(name).or_default().reader = Some(reference.clone());
            }
        }
        for row in &table.writers {
            let reference = define(&mut statics, "Writer", &writer(row));
            for name in &row.names {
                programs.entry(name).or_default().writers.push(reference.clone());
            }
        }
        for row in &table.needs {
            let reference = define(&mut statics, "Needs", &needs(row));
            for name in &row.names {
                programs.entry(name).or_default().needs.push(reference.clone());
            }
        }
        for name in table.namers.iter().flat_map(|row| &row.names) {
            programs.entry(name).or_default().only_names_commands = true;
        }
    }
    let sorted = slice(programs.iter().map(|(name, rows)| program(name, rows)));
    let tools = slice(tables.iter().flat_map(|table| &table.tools).map(tool));
    statics.push(format!("static TOOLS: &[Tool] = {tools};"));
    format!("{}\nstatic PROGRAMS: &[Program] = {sorted};\n", statics.join("\n"))
}

/// Adds a static, and gives a reference to it.
fn define(statics: &mut Vec<String>, kind: &str, fields: &str) -> String {
    let name = format!("ROW_{}", statics.len());
    statics.push(format!("static {name}: {kind} = {kind} {{ {fields} }};"));
    format!("&{name}")
}

fn program(name: &str, rows: &Program) -> String {
    let optional = |reference: &Option<String>| match reference {
        Some(reference) => format!("Some({reference})"),
        None => "None".to_owned(),
    };
    format!(
        "Program {{ name: {name:?}, service: {}, wrappers: &[{}], reader: {}, \
         writers: &[{}], needs: &[{}], only_names_commands: {} }}",
        optional(&rows.service),
        rows.wrappers.join(", "),
        optional(&rows.reader),
        rows.writers.join(", "),
        rows.needs.join(", "),
        rows.only_names_commands,
    )
}

fn service(row: &Service) -> String {
    format!(
        "options: {:?}, harmless_with: {}, endpoint: {:?}, verbs: {}",
        spec(&row.options),
        tests(&row.harmless_with),
        row.endpoint.join(" "),
        slice(row.verbs.iter().map(verb)),
    )
}

fn verb(verb: &Verb) -> String {
    let act = match verb.effect {
        Effect::Harmless => "None".to_owned(),
        effect => format!("Some(Act::{effect:?})"),
    };
    format!(
        "Verb {{ words: {}, exact: {}, with: {}, without: {}, act: {act} }}",
        slice(verb.words.iter().map(word)),
        verb.exact,
        tests(&verb.with),
        tests(&verb.without),
    )
}

fn word(word: &Word) -> String {
    if word.is_gap() {
        return "VerbWord::Gap".to_owned();
    }
    format!("VerbWord::OneOf(&{:?})", word.choices())
}

fn wrapper(row: &Wrapper) -> String {
    format!(
        "subcommands: &{:?}, options: {:?}, leading: {}, folder: {:?}, code: {:?}, \
         form: Form::{:?}, escalates: {}, loads_dotenv: {}, opens_shell: {}",
        row.subcommands,
        spec(&row.options),
        row.leading,
        row.folder.join(" "),
        row.code.join(" "),
        row.form,
        row.escalates,
        row.loads_dotenv,
        row.opens_shell,
    )
}

fn reader(row: &Reader) -> String {
    format!(
        "options: {:?}, leading: {}, in_place: {}, writes: {:?}, output: Output::{:?}",
        spec(&row.options),
        row.leading,
        tests(&row.in_place),
        row.writes.join(" "),
        row.output,
    )
}

fn writer(row: &Writer) -> String {
    format!(
        "options: {:?}, subcommands: &{:?}, with: {:?}, unless: &{:?}, most_operands: {:?}, \
         writes: Writes::{:?}",
        spec(&row.options),
        row.subcommands,
        row.with.join(" "),
        row.unless,
        row.most_operands,
        row.writes,
    )
}

fn needs(row: &Needs) -> String {
    format!(
        "options: {:?}, subcommands: &{:?}, with: {}, cannot_run_inside: {}, folders: &{:?}, \
         makes: &{:?}, files: &{:?}",
        spec(&row.options),
        row.subcommands,
        tests(&row.with),
        row.cannot_run_inside,
        row.folders,
        row.makes,
        row.files,
    )
}

fn tool(row: &Tool) -> String {
    let mut names = row.names.clone();
    for word in &row.words {
        names.extend([word.clone(), format!("{word}_*")]);
    }
    let effect = match row.effect {
        ToolEffect::Read => "File(Access::Read)".to_owned(),
        ToolEffect::Write => "File(Access::Overwrite)".to_owned(),
        ToolEffect::Append => "File(Access::Append)".to_owned(),
        ToolEffect::Edit => "File(Access::Edit)".to_owned(),
        ToolEffect::Delete => "File(Access::DeleteTree)".to_owned(),
        ToolEffect::Shell => "Shell".to_owned(),
        ToolEffect::Sql => "Sql".to_owned(),
        ToolEffect::Run => format!("Run({:?})", row.command.as_deref().unwrap_or_default()),
        ToolEffect::OfVerb(Effect::Harmless) => "Harmless".to_owned(),
        ToolEffect::OfVerb(effect) => format!("Act(Act::{effect:?})"),
    };
    format!(
        "Tool {{ names: {:?}, servers: {:?}, with: &{:?}, without: &{:?}, arguments: &{:?}, \
         effect: ToolEffect::{effect} }}",
        names.join(" "),
        row.servers.join(" "),
        row.with,
        row.without,
        row.arguments,
    )
}

/// The options as `Args` takes them.
fn spec(options: &Options) -> String {
    let mut entries = Vec::new();
    for (names, suffix) in [
        (&options.value, "="),
        (&options.attached_value, "?"),
        (&options.two_values, "=="),
        (&options.flag, ""),
    ] {
        entries.extend(names.iter().map(|name| format!("{name}{suffix}")));
    }
    entries.join(" ")
}

fn tests(tests: &[OptionTest]) -> String {
    slice(tests.iter().map(|OptionTest { name, value }| {
        format!("OptionTest {{ name: {name:?}, value: {value:?} }}")
    }))
}

fn slice(items: impl Iterator<Item = String>) -> String {
    format!("&[{}]", items.collect::<Vec<_>>().join(",\n"))
}

//! The effects of a call, as the row of its tool gives them.

use super::choice::choose;
use super::input::Input;
use super::template;
use crate::base::pattern::any_wildcard;
use crate::effects::Access;
use crate::effects::content::View;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::strs;
use crate::effects::places::with_home;
use crate::effects::programs::databases::run_sql;
use crate::effects::programs::tables::{self, ToolEffect};
use crate::effects::targets::Database;
use crate::hosts::event::McpTool;

/// The arguments that hold what a tool writes into a file.
const TEXT: [&str; 7] =
    ["content", "text", "body", "repl", "new_string", "new_text", "edits.new_text"];
/// The arguments that name the folder in which a command runs.
const FOLDER: [&str; 4] = ["cwd", "workdir", "working_directory", "directory"];
/// The arguments that tell a server's databases apart.
const DATABASE: [&str; 4] = ["project_id", "app", "database_id", "database"];

/// Reports what a call of `tool` with the input `json` would do.
pub fn use_tool(context: &mut dyn Context, tool: &McpTool, json: &str) {
    let Some(input) = Input::parse(json) else {
        return context.unreadable("the tool's input cannot be read");
    };
    let Some(position) = choose(tool, &input) else { return };
    let row = &tables::tools()[position];
    let values = input.texts(row.arguments.iter().copied());
    match row.effect {
        ToolEffect::Harmless => {}
        ToolEffect::Act(act) => context.act(act, &tool.name),
        ToolEffect::File(access) => touch_files(context, access, &values, &input),
        ToolEffect::Shell => run_commands(context, &values, &input),
        ToolEffect::Sql => run_sql(context, database(tool, &input), &values.join(";\n")),
        ToolEffect::Run(command) => {
            let mut words = template::fill(command, &input).unwrap_or_default();
            for word in &mut words {
                *word = with_home(context.world(), word);
            }
            context.run(&strs(&words), Some(&values.concat()));
        }
    }
}

fn touch_files(context: &mut dyn Context, access: Access, paths: &[String], input: &Input) {
    let text = input.texts(TEXT).join("\n");
    for path in paths {
        let path = with_home(context.world(), path);
        if access == Access::Read {
            context.show_all(&path, &View::default());
        } else if access.writes() {
            context.add_text(access, &path, &text);
        } else {
            context.file(access, &path);
        }
    }
}

fn run_commands(context: &mut dyn Context, values: &[String], input: &Input) {
    for folder in input.texts(FOLDER) {
        context.enter(&with_home(context.world(), &folder));
    }
    // A list is a program and its arguments, unless it begins with a whole command.
    let mut code = match values {
        [program, _, ..] if !program.contains(' ') && !input.holds_any(&["commands"]) => {
            shell_words::join(values)
        }
        _ => values.join("\n"),
    };
    for argument in input.texts(["args"]) {
        code = format!("{code} {}", shell_words::quote(&argument));
    }
    context.shell(&code, Invocation::default());
}

/// Only the server knows where its database is. So it counts as one on another machine, by the
/// server's name, unless that name says otherwise.
fn database(tool: &McpTool, input: &Input) -> Database {
    let server = tool.server.as_deref().unwrap_or(&tool.name);
    if any_wildcard("*sqlite* *duckdb* *local*", &server.to_lowercase()) {
        return Database::Local(None);
    }
    let mut name = vec![server.to_owned()];
    name.extend(input.texts(DATABASE));
    Database::Remote(name.join("/"))
}

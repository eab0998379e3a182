//! Finds the mistakes in tables that their types let through.

use std::collections::{BTreeMap, BTreeSet};

use super::schema::{
    COMMAND, GAP, OptionTest, Options, Reader, Service, Table, Tool, ToolEffect, Verb, Wrapper,
};
use super::shadows;

/// Every mistake in the tables, each as a line that begins with its file and its row.
pub fn mistakes(tables: &[Table]) -> Vec<String> {
    let mut checker = Checker::default();
    for table in tables {
        for service in &table.services {
            checker.begin_row(table, "service", &service.names);
            checker.check_service(service);
        }
        for wrapper in &table.wrappers {
            checker.begin_row(table, "wrapper", &wrapper.names);
            checker.check_wrapper(wrapper);
        }
        for reader in &table.readers {
            checker.begin_row(table, "reader", &reader.names);
            checker.check_reader(reader);
        }
        for writer in &table.writers {
            checker.begin_row(table, "writer", &writer.names);
            checker.check_options(&writer.options);
        }
        for needs in &table.needs {
            checker.begin_row(table, "needs", &needs.names);
            checker.check_options(&needs.options);
            checker.check_tests(&needs.with, &needs.options);
        }
        for (index, tool) in table.tools.iter().enumerate() {
            checker.place = format!("{}: tool {}", table.file, index + 1);
            checker.check_tool(tool);
        }
        for namer in &table.namers {
            checker.begin_row(table, "namer", &namer.names);
            checker.claim_all("namer", &namer.names);
        }
    }
    checker.mistakes
}

#[derive(Default)]
struct Checker {
    /// The file and the row that are being checked.
    place: String,
    /// The place of the row that describes each program, by the kind of row.
    claims: BTreeMap<(&'static str, String), String>,
    mistakes: Vec<String>,
}

impl Checker {
    fn report(&mut self, mistake: &str) {
        self.mistakes.push(format!("{}: {mistake}", self.place));
    }

    fn begin_row(&mut self, table: &Table, kind: &str, names: &[String]) {
        let first_name = names.first().map_or("", String::as_str);
        self.place = format!("{}: {kind} `{first_name}`", table.file);
        if names.is_empty() {
            self.report("`names` is empty");
        }
        for name in names {
            if !is_lower_case_word(name) || name.contains(['/', '*']) {
                self.report(&format!("`{name}` is not a program's name in lower case"));
            }
        }
    }

    fn claim_all(&mut self, kind: &'static str, names: &[String]) {
        for name in names {
            self.claim(kind, name);
        }
    }

    fn claim(&mut self, kind: &'static str, name: &str) {
        if let Some(other) = self.claims.insert((kind, name.to_owned()), self.place.clone()) {
            self.report(&format!("`{name}` already has a row, in {other}"));
        }
    }

    fn check_service(&mut self, service: &Service) {
        self.claim_all("service", &service.names);
        self.check_options(&service.options);
        self.check_tests(&service.harmless_with, &service.options);
        self.check_take_values(&service.endpoint, &service.options);
        let row = self.place.clone();
        for (index, verb) in service.verbs.iter().enumerate() {
            self.place = format!("{row}, verb {}", index + 1);
            self.check_words(verb);
            self.check_tests(&verb.with, &service.options);
            self.check_tests(&verb.without, &service.options);
            for (key, example) in [("hit", &verb.hit), ("miss", &verb.miss)] {
                let program = example.split(' ').next().unwrap_or_default();
                if !service.names.iter().any(|name| name == program) {
                    self.report(&format!("needs a `{key}` that begins with one of `names`"));
                }
            }
            if let Some(shadow) = shadows::find(verb, &service.verbs[..index]) {
                self.report(&shadow);
            }
        }
    }

    fn check_words(&mut self, verb: &Verb) {
        for word in verb.words.iter().filter(|word| !word.is_gap()) {
            if word.choices().is_empty() {
                self.report("a list in `words` is empty");
            }
            let mut seen = BTreeSet::new();
            for choice in word.choices() {
                let is_pattern = is_lower_case_word(choice) && !choice.contains(['|', '?', '[']);
                if !is_pattern || choice.contains(GAP) || choice.starts_with('-') {
                    self.report(&format!("`{choice}` is not one operand in lower case"));
                }
                if !seen.insert(choice) {
                    self.report(&format!("`{choice}` is listed twice"));
                }
            }
        }
    }

    fn check_wrapper(&mut self, wrapper: &Wrapper) {
        if wrapper.subcommands.is_empty() {
            self.claim_all("wrapper", &wrapper.names);
        }
        for name in &wrapper.names {
            for subcommand in &wrapper.subcommands {
                self.claim("wrapper", &format!("{name} {subcommand}"));
            }
        }
        self.check_options(&wrapper.options);
        self.check_take_values(&wrapper.folder, &wrapper.options);
        self.check_take_values(&wrapper.code, &wrapper.options);
        if !wrapper.example.contains(COMMAND) {
            self.report(&format!("needs an `example` that holds `{COMMAND}`"));
        }
    }

    fn check_reader(&mut self, reader: &Reader) {
        self.claim_all("reader", &reader.names);
        self.check_options(&reader.options);
        self.check_tests(&reader.in_place, &reader.options);
        self.check_take_values(&reader.writes, &reader.options);
    }

    fn check_tool(&mut self, tool: &Tool) {
        let tests = tool.with.iter().chain(&tool.without);
        let tested = tests.map(|test| test.split('=').next().unwrap_or_default());
        let named = [&tool.names, &tool.words, &tool.servers, &tool.arguments];
        for name in named.into_iter().flatten().map(String::as_str).chain(tested) {
            if !is_lower_case_word(name) || name.contains('-') {
                self.report(&format!("`{name}` is not in lower case with `_` between its words"));
            }
        }
        for (key, example) in [("hit", &tool.hit), ("miss", &tool.miss)] {
            if !example.splitn(3, ' ').nth(2).is_some_and(|input| input.starts_with('{')) {
                self.report(&format!("needs a `{key}` with a server, a tool and its input"));
            }
        }
        let is_run = tool.effect == ToolEffect::Run;
        if is_run != tool.command.is_some() {
            self.report("needs both `command` and the effect `run`, or neither");
        }
        if !is_run && matches!(tool.effect, ToolEffect::OfVerb(_)) != tool.arguments.is_empty() {
            self.report(
                "needs `arguments` if its effect is on a path, a command or SQL, else none",
            );
        }
    }

    fn check_options(&mut self, options: &Options) {
        let mut seen = BTreeSet::new();
        for option in options.all() {
            let has_name = !option.trim_start_matches('-').is_empty();
            if !option.starts_with('-') || !has_name || option.contains([' ', '=', '?']) {
                self.report(&format!("`{option}` is not the name of an option"));
            }
            if !seen.insert(option) {
                self.report(&format!("`{option}` is listed twice"));
            }
        }
    }

    fn check_tests(&mut self, tests: &[OptionTest], options: &Options) {
        for OptionTest { name, value } in tests {
            if value.is_some() {
                self.check_take_values(std::slice::from_ref(name), options);
            } else if !options.all().any(|option| option == name) {
                self.report(&format!("`{name}` is not listed in `options`"));
            }
        }
    }

    fn check_take_values(&mut self, names: &[String], options: &Options) {
        for name in names {
            if !options.with_value().any(|option| option == name) {
                self.report(&format!("`{name}` is not listed in `options` as taking a value"));
            }
        }
    }
}

fn is_lower_case_word(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_uppercase())
}

//! One target of one project, put together from the files that say something about it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::project::Project;
use super::workspace::Workspace;
use crate::base::pattern::wildcard;
use crate::effects::recipes::file::Line;
use crate::effects::recipes::manifests::Manifest;
use crate::effects::recipes::values::{entries_of, items_of, text_of};

/// In a list, this stands for the items that a weaker layer gives.
const INHERITED: &str = "...";
/// The target through which a release publishes a project.
pub const PUBLISHING: &str = "nx-release-publish";

/// A layer is what one file says about a target.
struct Layer<'a> {
    source: &'a Manifest,
    key: &'a str,
    settings: &'a Value,
}

impl Layer<'_> {
    fn line(&self) -> Line {
        self.source.file.line_after(&[&format!("\"{}\"", self.key)])
    }
}

/// A target is a project's recipe.
pub struct Target<'a> {
    pub name: &'a str,
    /// The strongest comes first.
    layers: Vec<Layer<'a>>,
    /// Whether it is a script of `package.json` that the project gives no other executor.
    is_script: bool,
    configuration: Option<&'a str>,
}

/// An executor is what carries a target out.
pub enum Executor<'a> {
    Commands,
    /// A script of the project's `package.json`.
    Script(String),
    /// Code of a plugin, by its name. That is empty if a plugin infers the target.
    Plugin(&'a str),
}

/// A command is one of those that a target gives to `nx:run-commands`.
pub struct Command {
    pub line: Line,
    pub code: String,
    /// Whether the target's options are put after it.
    pub takes_options: bool,
}

impl<'a> Target<'a> {
    pub fn of(
        workspace: &'a Workspace,
        project: &'a Project,
        name: &'a str,
        configuration: Option<&'a str>,
    ) -> Self {
        let in_project = project.project_file.iter().map(|it| (it, &it.settings["targets"]));
        let in_package = project.package_file.iter().map(|it| (it, &it.settings["nx"]["targets"]));
        let layers: Vec<Layer> = in_project
            .chain(in_package)
            .filter_map(|(source, all)| Some(Layer { source, key: name, settings: all.get(name)? }))
            .collect();
        let mut target = Self { name, layers, is_script: false, configuration };
        target.is_script = target.executor_name().is_none()
            && project.package_file.iter().any(|it| it.settings["scripts"].get(name).is_some());
        for source in &workspace.sources {
            target.add_defaults(source, project);
        }
        target
    }

    /// Adds what `nx.json` gives to the targets of this executor, or else to those of this name.
    fn add_defaults(&mut self, source: &'a Manifest, project: &Project) {
        let executor = self.executor_name();
        let all = || entries_of(&source.settings["targetDefaults"]);
        let found = all()
            .find(|(key, _)| Some(key.as_str()) == executor)
            .or_else(|| all().find(|(key, _)| *key == self.name))
            .or_else(|| all().find(|(key, _)| wildcard(key, self.name)));
        let Some((key, defaults)) = found else { return };
        for settings in items_of(defaults).iter().rev() {
            let projects: Vec<String> =
                items_of(&settings["filter"]["projects"]).iter().map(text_of).collect();
            if projects.is_empty() || project.is_among(&projects) {
                self.layers.push(Layer { source, key, settings });
            }
        }
    }

    fn executor_name(&self) -> Option<&'a str> {
        if self.is_script {
            return Some("nx:run-script");
        }
        self.layers.iter().find_map(|layer| match layer.settings.get("command") {
            Some(_) => Some("nx:run-commands"),
            None => layer.settings["executor"].as_str(),
        })
    }

    pub fn executor(&self) -> Executor<'a> {
        match self.executor_name().unwrap_or_default() {
            _ if self.is_script => Executor::Script(self.name.to_owned()),
            // Nx adds this target to each package that may be published.
            "" if self.name == PUBLISHING => Executor::Plugin("@nx/js:release-publish"),
            name if name.ends_with(":run-commands") => Executor::Commands,
            name if name.ends_with(":run-script") => {
                Executor::Script(text_of(self.option("script")))
            }
            name => Executor::Plugin(name),
        }
    }

    /// Where the strongest of its files names it.
    pub fn line(&self) -> Option<Line> {
        self.layers.first().map(Layer::line)
    }

    /// An option's value in the chosen configuration.
    pub fn option(&self, name: &str) -> &'a Value {
        self.find_option(name).map_or(&Value::Null, |(_, value)| value)
    }

    /// The names of all its options, in the chosen configuration too.
    pub fn option_names(&self) -> BTreeSet<&'a String> {
        self.tables().flat_map(|(_, table)| entries_of(table)).map(|(name, _)| name).collect()
    }

    /// The commands that it is given.
    pub fn commands(&self) -> Vec<Command> {
        let short = self.layers.iter().find_map(|it| Some((it, it.settings.get("command")?)));
        let (layer, items) =
            match (self.find_option("command").or(short), self.find_option("commands")) {
                (Some((layer, one)), _) => (layer, std::slice::from_ref(one)),
                (None, Some((layer, many))) => (layer, items_of(many)),
                (None, None) => return Vec::new(),
            };
        let start = layer.line();
        let forwards_by_default = self.option("forwardAllArgs") != false;
        let read = |item: &Value| {
            let parts = items_of(item.get("command").unwrap_or(item));
            let code = parts.iter().map(text_of).collect::<Vec<String>>().join(" ");
            let takes_options = item["forwardAllArgs"].as_bool().unwrap_or(forwards_by_default);
            Command { line: start.next_with(&code), code, takes_options }
        };
        items.iter().map(read).collect()
    }

    /// The items of its `dependsOn`.
    pub fn dependencies(&self) -> Vec<&'a Value> {
        let mut all = Vec::new();
        for list in self.layers.iter().filter_map(|layer| layer.settings.get("dependsOn")) {
            all.extend(items_of(list).iter().filter(|item| *item != INHERITED));
            if !items_of(list).iter().any(|item| item == INHERITED) {
                break;
            }
        }
        all
    }

    fn find_option(&self, name: &str) -> Option<(&Layer<'a>, &'a Value)> {
        self.tables().find_map(|(layer, table)| Some((layer, table.get(name)?)))
    }

    /// The configuration that was asked for if the target has it, or else its default one.
    pub fn configuration(&self) -> &'a str {
        let has = |name: &&str| {
            self.layers.iter().any(|layer| layer.settings["configurations"].get(name).is_some())
        };
        let default =
            self.layers.iter().find_map(|it| it.settings["defaultConfiguration"].as_str());
        self.configuration.filter(has).or(default).unwrap_or_default()
    }

    /// The tables that give options, of which the strongest comes first.
    fn tables(&self) -> impl Iterator<Item = (&Layer<'a>, &'a Value)> {
        let chosen = self.configuration();
        let configured =
            self.layers.iter().map(move |it| (it, &it.settings["configurations"][chosen]));
        configured.chain(self.layers.iter().map(|layer| (layer, &layer.settings["options"])))
    }
}

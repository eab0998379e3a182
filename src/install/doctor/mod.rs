//! Proof that the guard is live, host by host. It changes nothing.

mod probes;
mod switches;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::base::text::one_line;
use crate::base::time;
use crate::guard::Guard;
use crate::hosts::{self, CLAUDE, CODEX, Host};
use crate::install::hook_files::Entries;
use crate::install::{self, Site, hook_files};
use crate::world::World;
use crate::world::marks;

const INSTALL: &str = "run `harness install`";

#[derive(Serialize)]
pub struct Section {
    pub title: String,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub state: State,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ok,
    Info,
    Problem,
}

/// The checks of one section.
struct Exam<'a> {
    world: &'a World,
    checks: Vec<Check>,
}

pub fn examine(guard: &Guard) -> Vec<Section> {
    let world = &guard.world;
    let section = |title: &str, examine: &dyn Fn(&mut Exam)| {
        let mut exam = Exam { world, checks: Vec::new() };
        examine(&mut exam);
        Section { title: title.to_owned(), checks: exam.checks }
    };
    let mut sections = vec![section("harness", &|exam| {
        if hosts::ALL.into_iter().all(|host| site_of(world, host).is_none()) {
            exam.problem("the guard is not installed here", INSTALL);
        } else {
            exam.binary();
            exam.state();
        }
        exam.config(guard);
    })];
    sections.extend(hosts::ALL.map(|host| {
        section(host.name, &|exam| match site_of(world, host) {
            Some(site) => {
                exam.liveness(host, site);
                exam.other_ways_to_start(host, site);
                exam.history(host, site);
            }
            None => exam.say(
                State::Info,
                format!("not installed; `harness install --host {}` adds it", host.id),
            ),
        })
    }));
    sections
}

/// Where the entries are that guard this host here: the repository's, or else the user's.
pub fn site_of<'w>(world: &'w World, host: &Host) -> Option<Site<'w>> {
    [world.repo.as_ref(), None]
        .into_iter()
        .map(|repo| Site { env: &world.env, repo })
        .find(|site| site.guarded_hosts().contains(&host))
}

/// Why the guard would not fire if this host were started here, with the remedy.
pub fn obstacle(world: &World, host: &'static Host) -> Option<String> {
    let Some(site) = site_of(world, host) else {
        return Some(format!(
            "the guard is not installed for it; run `harness install --host {}`",
            host.id
        ));
    };
    let mut exam = Exam { world, checks: Vec::new() };
    exam.liveness(host, site);
    let problem = exam.checks.into_iter().find(|check| check.state == State::Problem)?;
    Some(format!("{}; {}", problem.text, problem.fix.unwrap_or_default()))
}

/// The settings that would keep freshly installed entries from running.
pub fn switches_off(world: &World, site: Site, hosts: &[&Host]) -> Vec<Check> {
    let mut exam = Exam { world, checks: Vec::new() };
    if hosts.contains(&&CLAUDE) {
        exam.claude_switches(site);
    }
    if hosts.contains(&&CODEX) {
        exam.codex_switches(site);
        exam.codex_switches_elsewhere(site);
    }
    exam.checks.into_iter().filter(|check| check.state == State::Problem).collect()
}

impl Exam<'_> {
    fn say(&mut self, state: State, text: impl AsRef<str>) {
        self.checks.push(Check { state, text: one_line(text.as_ref(), 400), fix: None });
    }

    fn problem(&mut self, text: impl AsRef<str>, fix: impl AsRef<str>) {
        let text = one_line(text.as_ref(), 400);
        // Several checks can stumble on one file.
        if self.checks.iter().all(|check| check.text != text) {
            self.checks.push(Check {
                state: State::Problem,
                text,
                fix: Some(one_line(fix.as_ref(), 400)),
            });
        }
    }

    /// `None`, and a problem, if the file is there but cannot be used.
    fn read<T>(&mut self, path: &Path, parse: impl Fn(&str) -> Result<T>) -> Option<T> {
        let parsed = install::read(path).and_then(|text| parse(&text.unwrap_or_default()));
        parsed
            .map_err(|error| {
                self.problem(
                    format!("{}: {error:#}", self.world.show(path)),
                    format!("repair that file, then {INSTALL}"),
                )
            })
            .ok()
    }

    fn binary(&mut self) {
        let linked = install::binary_link(&self.world.env).canonicalize().ok();
        match linked.or_else(|| self.world.env.find_program("harness")?.canonicalize().ok()) {
            None => self.problem(
                "the hook entries cannot find the binary, so every tool call is refused",
                INSTALL,
            ),
            Some(path) if Some(&path) == self.world.binary().as_ref() => {
                self.say(State::Ok, format!("binary found: {}", self.world.show(&path)))
            }
            Some(path) => self.say(
                State::Info,
                format!(
                    "the hooks run another copy, {}; {INSTALL} to use this one",
                    self.world.show(&path)
                ),
            ),
        }
    }

    fn state(&mut self) {
        let folder = self.world.state_dir();
        let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
        if !nearest.is_dir()
            || nix::unistd::access(nearest, nix::unistd::AccessFlags::W_OK).is_err()
        {
            self.problem(
                format!(
                    "{} cannot be written, so there is no undo, approval or log",
                    self.world.show(&folder)
                ),
                "make it a folder that you can write to",
            );
        }
    }

    fn config(&mut self, guard: &Guard) {
        let problems = [guard.config.problems.clone(), guard.failed_examples()].concat();
        problems.iter().for_each(|problem| self.problem(problem, "edit harness.toml"));
        if problems.is_empty() {
            self.say(State::Ok, "configuration is valid");
        }
    }

    /// `site` holds the entries.
    fn liveness(&mut self, host: &'static Host, site: Site) {
        let here = Site { env: &self.world.env, repo: self.world.repo.as_ref() };
        self.hook_file(Entries::Guard(host), site, &site.hooks_file(host));
        if *host == CODEX {
            self.codex_project_trust(site);
            self.codex_switches(site);
        }
        if *host == hosts::CURSOR {
            self.entries_that_cursor_loads(host);
            self.entries_that_cursor_loads(&CLAUDE);
        }
        if *host == CLAUDE {
            self.claude_switches(here);
        }
        let own = self.world.root().join(host.folder).join(host.project_hooks);
        if *host == hosts::CURSOR && site.repo.is_some() && !own.exists() {
            self.problem(
                "this worktree has no hooks file of its own",
                "commit .cursor/hooks.json, or run `harness install --user`",
            );
        }
    }

    /// Whether a file has these entries, the host accepts them, and they work.
    fn hook_file(&mut self, ours: Entries, site: Site, file: &Path) {
        let accepted = |text: &str| {
            let settings = hook_files::parse(text)?;
            hook_files::check_accepted(ours.host(), &settings)?;
            Ok(settings)
        };
        let Some(settings) = self.read(file, accepted) else { return };
        self.entries(ours, file, &settings);
        if *ours.host() == CODEX {
            self.codex_trust(ours, site, file, &settings);
        }
        self.self_test(ours, &settings);
    }

    /// What matters when the host starts in another folder or profile, or Cursor loads its hooks.
    fn other_ways_to_start(&mut self, host: &Host, site: Site) {
        if *host == CLAUDE && site_of(self.world, &hosts::CURSOR).is_none() {
            self.entries_that_cursor_loads(&CLAUDE);
        }
        if *host == CODEX {
            self.codex_switches_elsewhere(site);
            if let Some(file) = site.stand_in_file() {
                self.hook_file(Entries::StandIn, site, &file);
            }
        }
    }

    /// One entry that cannot take a here-document, in any of the files, refuses every call.
    fn entries_that_cursor_loads(&mut self, host: &'static Host) {
        let user_file = Site { env: &self.world.env, repo: None }.hooks_file(host);
        for file in self.hook_files_of(host) {
            let Ok(Some(text)) = install::read(&file) else { continue };
            let settings = hook_files::parse(&text).unwrap_or_default();
            let is_bare =
                |found: &hook_files::Handler| found.is_ours() && !found.command().starts_with('{');
            if hook_files::handlers(&settings).iter().any(is_bare) {
                self.problem(
                    format!(
                        "the entries in {} are from harness 0.2.0, and can refuse every call in Cursor",
                        self.world.show(&file)
                    ),
                    if file == user_file { "run `harness install --user`" } else { INSTALL },
                );
            }
        }
    }

    fn hook_files_of(&self, host: &Host) -> Vec<PathBuf> {
        let here = Site { env: &self.world.env, repo: self.world.repo.as_ref() };
        let mut files = if *host == CLAUDE {
            hook_files::claude_settings(here)
        } else {
            vec![here.hooks_file(host), Site { repo: None, ..here }.hooks_file(host)]
        };
        files.dedup();
        files
    }

    fn history(&mut self, host: &'static Host, site: Site) {
        match marks::last_seen(&self.world.state_dir(), host.id) {
            Some(seen) => {
                self.say(State::Ok, format!("last real event {} ago", time::brief(time::age(seen))))
            }
            None => self.say(State::Info, format!("no real event yet; start {} here", host.name)),
        }
        self.version(host);
        self.audit(host, site);
    }

    fn entries(&mut self, entries: Entries, file: &Path, settings: &Value) {
        let ours = entries.settings();
        let present = hook_files::handlers(settings);
        let is_present = |wanted: &hook_files::Handler| {
            present.iter().any(|found| {
                // Missing braces matter to Cursor alone, and are reported for it.
                let mut braced = found.handler.clone();
                braced["command"] = hook_files::grouped(found.command()).into();
                found.event == wanted.event
                    && [found.handler, &braced].contains(&wanted.handler)
                    && found.group["matcher"] == wanted.group["matcher"]
            })
        };
        let mut missing: Vec<&str> = hook_files::handlers(&ours)
            .iter()
            .filter(|wanted| !is_present(wanted))
            .map(|wanted| wanted.event)
            .collect();
        if ours.get("version").is_some_and(|version| settings.get("version") != Some(version)) {
            missing.push("version");
        }
        match missing.is_empty() {
            true => self.say(
                State::Ok,
                format!("entries present and well-formed in {}", self.world.show(file)),
            ),
            false => self.problem(
                format!(
                    "entries missing or changed in {}: {}",
                    self.world.show(file),
                    missing.join(", ")
                ),
                INSTALL,
            ),
        }
    }

    /// Hooks that are not ours, and refusals that someone has taken out.
    fn audit(&mut self, host: &Host, site: Site) {
        for file in self.hook_files_of(host) {
            let Some(settings) =
                install::read(&file).ok().flatten().and_then(|text| hook_files::parse(&text).ok())
            else {
                continue;
            };
            for found in
                hook_files::handlers(&settings).into_iter().filter(|found| !found.is_ours())
            {
                let command = if found.command().is_empty() {
                    found.handler["type"].to_string()
                } else {
                    found.command().to_owned()
                };
                self.say(
                    State::Info,
                    format!(
                        "other hook in {}, on {}: {command}",
                        self.world.show(&file),
                        found.event
                    ),
                );
            }
        }
        let recorded = match site.installation() {
            Err(error) => return self.problem(format!("{error:#}"), INSTALL),
            Ok(Some(installation)) if *host == CLAUDE => installation.denied,
            Ok(_) => return,
        };
        for entry in recorded.difference(&hook_files::denied(site)) {
            self.problem(
                format!("`{entry}` has been removed from permissions.deny"),
                format!("put it back, or {INSTALL} to accept the change"),
            );
        }
    }
}

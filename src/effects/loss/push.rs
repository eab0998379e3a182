//! What a push would change on the remote, once git's configuration has had its say.

use std::collections::HashSet;

use anyhow::Result;

use crate::base::address::is_remote;
use crate::base::text::listed;
use crate::effects::{GitSite, Push, Settings};
use crate::world::Repo;

/// A plan lists all that one push sends.
#[derive(Debug, Default)]
pub struct PushPlan {
    pub updates: Vec<Update>,
    /// It sends tags, though its words name none.
    pub sends_tags: bool,
    /// The repository has a remote on another machine.
    pub may_leave_machine: bool,
}

/// An update is a change to one branch of the remote.
#[derive(Debug)]
pub struct Update {
    /// `None` where no branch is checked out, or the repository does not exist yet.
    pub branch: Option<String>,
    pub is_forced: bool,
    pub is_deleted: bool,
    /// For a deleted branch, the refs here that hold all of its commits. A local branch goes by its
    /// name, and any other ref by its path.
    pub holders: Vec<String>,
}

/// One ref that a push sends. An empty source deletes the destination.
struct SentRef {
    source: String,
    destination: String,
}

/// A planner applies git's configuration to the words of a push.
struct Planner<'a> {
    push: &'a Push,
    repo: Option<&'a Repo>,
    settings: Settings,
    /// The branch that is checked out when the push runs.
    current: Option<String>,
}

impl PushPlan {
    /// Works out what `push` would send from `site`.
    pub fn of(site: &GitSite, push: &Push) -> Result<Self> {
        let repo = site.repo.as_ref();
        let current = match (&push.switched_to, repo) {
            (None, Some(repo)) => repo.current_branch()?,
            (switched_to, _) => switched_to.clone(),
        };
        Planner { push, repo, settings: site.settings()?, current }.plan()
    }
}

impl Planner<'_> {
    fn plan(&self) -> Result<PushPlan> {
        let remote = self.remote()?;
        let may_leave_machine =
            self.push.follows_clone || self.settings.remote_urls().any(is_remote);
        let mut plan = PushPlan { may_leave_machine, ..PushPlan::default() };
        let mut sources = Vec::new();
        for refspec in self.refspecs(remote)? {
            let is_forced = self.push.force || refspec.starts_with('+');
            for SentRef { source, destination } in self.expand(refspec.trim_start_matches('+'))? {
                plan.sends_tags |=
                    destination.starts_with("refs/tags/") && self.push.refspecs.is_empty();
                let branch = if listed("HEAD @", &destination) {
                    self.current.clone()
                } else {
                    Some(branch_name(&destination).to_owned())
                };
                let is_deleted = self.push.delete || source.is_empty();
                let holders = match &branch {
                    Some(branch) if is_deleted => self.holders(remote, branch)?,
                    _ => Vec::new(),
                };
                plan.updates.push(Update { branch, is_forced, is_deleted, holders });
                if !is_deleted {
                    sources.push(source);
                }
            }
        }
        if !plan.sends_tags && !self.push.leaves_tags && self.settings.is_on("push.followtags")? {
            plan.sends_tags = self.push.follows_tagging || self.has_unsent_tag(remote, &sources)?;
        }
        Ok(plan)
    }

    /// The branches and tags here that hold what the remote's branch had when it was last seen. If
    /// it was never seen, only a branch of the same name can.
    fn holders(&self, remote: &str, branch: &str) -> Result<Vec<String>> {
        if self.push.switched_to.as_deref() == Some(branch) {
            return Ok(vec![branch.to_owned()]);
        }
        let Some(repo) = self.repo else { return Ok(Vec::new()) };
        let tracking = format!("refs/remotes/{remote}/{branch}");
        let Some(tip) = repo.lookup(&tracking)? else {
            let local = repo.lookup(&format!("refs/heads/{branch}"))?;
            return Ok(Vec::from_iter(local.map(|_| branch.to_owned())));
        };
        let listing = repo.git(["for-each-ref", "--format=%(refname)", "--contains", &tip]);
        let names = listing.args(["refs/heads", "refs/remotes", "refs/tags"]).line()?;
        let others = names.lines().filter(|name| *name != tracking && !name.ends_with("/HEAD"));
        Ok(others.map(|name| branch_name(name).to_owned()).collect())
    }

    /// The name of the remote, from the command's words or else from the configuration.
    fn remote(&self) -> Result<&str> {
        if let Some(name) = &self.push.remote_as_named {
            return Ok(name);
        }
        let branch = self.current.as_deref().unwrap_or_default();
        let chosen = self.settings.get(&format!("branch.{branch}.pushremote"))?;
        let default = self.settings.get("remote.pushdefault")?;
        let upstream = self.settings.get(&format!("branch.{branch}.remote"))?;
        Ok(chosen.or(default).or(upstream).unwrap_or("origin"))
    }

    /// The refspecs that git will use, from the command's words or else from the configuration.
    fn refspecs(&self, remote: &str) -> Result<Vec<String>> {
        let configured = self.settings.all(&format!("remote.{remote}.push"))?;
        if !self.push.refspecs.is_empty() {
            let given = self.push.refspecs.iter();
            return given.map(|refspec| self.completed(refspec, &configured)).collect();
        }
        if self.push.mirror || self.settings.is_on(&format!("remote.{remote}.mirror"))? {
            return Ok(["+HEAD", "+refs/heads/*", "+refs/tags/*"].map(str::to_owned).into());
        }
        if self.push.all_branches {
            return Ok(vec!["HEAD".to_owned(), "refs/heads/*".to_owned()]);
        }
        if !configured.is_empty() {
            return Ok(configured.into_iter().map(str::to_owned).collect());
        }
        let default = match (self.settings.get("push.default")?, &self.current) {
            (Some("matching"), _) => ":".to_owned(),
            (_, Some(branch)) => self.completed(branch, &[])?,
            (_, None) => "HEAD".to_owned(),
        };
        Ok(vec![default])
    }

    /// A branch that is named with no destination takes one from the configuration.
    fn completed(&self, refspec: &str, configured: &[&str]) -> Result<String> {
        if refspec.contains([':', '+']) || self.push.delete || listed("HEAD @", refspec) {
            return Ok(refspec.to_owned());
        }
        let branch = branch_name(refspec);
        for rule in configured {
            let plain = rule.trim_start_matches('+');
            let (from, to) = plain.split_once(':').unwrap_or((plain, plain));
            if let Some(destination) = mapped(branch, branch_name(from), to) {
                let force = if rule.starts_with('+') { "+" } else { "" };
                return Ok(format!("{force}{refspec}:{destination}"));
            }
        }
        if matches!(self.settings.get("push.default")?, Some("upstream" | "tracking"))
            && let Some(upstream) = self.settings.get(&format!("branch.{branch}.merge"))?
        {
            return Ok(format!("{refspec}:{upstream}"));
        }
        Ok(refspec.to_owned())
    }

    /// The sources and destinations that a refspec stands for.
    fn expand(&self, refspec: &str) -> Result<Vec<SentRef>> {
        // Which branches the remote has cannot be known here, so all of them may match.
        let refspec = if refspec == ":" { "refs/heads/*" } else { refspec };
        let (from, to) = refspec.split_once(':').unwrap_or((refspec, refspec));
        let repo = match self.repo {
            Some(repo) if from.contains('*') => repo,
            _ => return Ok(vec![SentRef { source: from.to_owned(), destination: to.to_owned() }]),
        };
        let mut sent = Vec::new();
        for name in repo.git(["for-each-ref", "--format=%(refname)"]).line()?.lines() {
            if let Some(destination) = mapped(name, from, to) {
                sent.push(SentRef { source: name.to_owned(), destination });
            }
        }
        Ok(sent)
    }

    /// Whether `push.followTags` has anything to send. Git keeps no record of a remote's tags. An
    /// annotated tag counts as sent if the remote has its commit, and either someone else made it
    /// or it is older than the last push.
    fn has_unsent_tag(&self, remote: &str, sources: &[String]) -> Result<bool> {
        let Some(repo) = self.repo else { return Ok(false) };
        let remote_branches = format!("--remotes={remote}");
        let mut tips = Vec::new();
        for source in sources {
            // A branch that an earlier step makes starts from here.
            tips.push(repo.lookup(source)?.map_or_else(|| "HEAD".to_owned(), String::from));
        }
        if tips.is_empty() {
            return Ok(false);
        }
        let format = "--format=%(*objectname) %(taggerdate:unix) %(taggeremail:trim)";
        let merged = tips.iter().map(|tip| format!("--merged={tip}"));
        let tags = repo.git(["for-each-ref", format]).args(merged).args(["refs/tags"]).line()?;
        let unsent =
            repo.git(["rev-list"]).args(&tips).args(["--not", &remote_branches, "--"]).line()?;
        let unsent: HashSet<&str> = unsent.lines().collect();
        let last_push = last_push(repo, &remote_branches)?;
        let me = self.settings.get("user.email")?;
        for tag in tags.lines() {
            let [commit, time, tagger] = tag.split_whitespace().collect::<Vec<_>>()[..] else {
                continue;
            };
            let is_mine = me.is_none_or(|me| me == tagger);
            if unsent.contains(commit) || (is_mine && time.parse::<u64>()? >= last_push) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// When the remote was last pushed to, or else cloned. Zero if the reflogs do not say.
fn last_push(repo: &Repo, remote_branches: &str) -> Result<u64> {
    let events = ["--grep-reflog=^update by push", "--grep-reflog=^clone:"];
    let log = repo.git(["log", "--walk-reflogs", "--date=unix", "--format=%gd", remote_branches]);
    let entries = log.args(events).line()?;
    Ok(entries.lines().filter_map(reflog_time).max().unwrap_or(0))
}

/// The time in `origin/main@{1700000000}`.
fn reflog_time(entry: &str) -> Option<u64> {
    let (_, time) = entry.rsplit_once("@{")?;
    time.trim_end_matches('}').parse().ok()
}

/// Git takes `main`, `heads/main` and `refs/heads/main` for the same branch.
fn branch_name(reference: &str) -> &str {
    reference.strip_prefix("refs/heads/").or(reference.strip_prefix("heads/")).unwrap_or(reference)
}

/// Where the two sides of a refspec send a name, if they match it.
fn mapped(name: &str, from: &str, to: &str) -> Option<String> {
    match from.split_once('*') {
        Some((prefix, suffix)) => {
            Some(to.replacen('*', name.strip_prefix(prefix)?.strip_suffix(suffix)?, 1))
        }
        None => (name == from).then(|| to.to_owned()),
    }
}

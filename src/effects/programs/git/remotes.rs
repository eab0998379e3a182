//! Git subcommands that reach a remote.

use super::{Git, shown};
use crate::base::text::listed;
use crate::effects::marks;
use crate::effects::prior_steps::Change;
use crate::effects::programs::Args;
use crate::effects::programs::network::{host_of, is_remote};
use crate::effects::{Act, GitAction, Incoming, Push};

const PUSH: &str = "-o= --push-option= --repo= --receive-pack= --exec= --force --force-with-lease? --force-if-includes \
                    --delete --mirror --all --branches --tags --follow-tags --prune --no-verify --dry-run --set-upstream";
const FETCH: &str =
    "-j= -s= -X= --depth= --strategy= --strategy-option= --no-verify --upload-pack=";

impl Git<'_> {
    pub(super) fn push(&mut self) {
        let args = Args::gnu(self.words, PUSH);
        if args.has("-n --dry-run") {
            return;
        }
        self.skips_hooks(&args, "--no-verify");
        let remote = args.operands.first().copied().or(args.value("--repo"));
        let remote_as_named = remote.map(|remote| marks::shown(remote).into_owned());
        let added =
            self.context.prior().remotes.iter().rfind(|(name, _)| Some(name.as_str()) == remote);
        let remote = added.map(|(_, url)| url.clone()).or(remote.map(str::to_owned));
        let (tags, refspecs): (Vec<&str>, Vec<&str>) =
            args.after(1).iter().partition(|refspec| self.is_tag(refspec));
        let pushes_tags = args.has("--tags --follow-tags")
            || !tags.is_empty()
            || refspecs.first() == Some(&"tag");
        let deletes = args.has("-d --delete") || tags.iter().any(|tag| tag.starts_with(':'));
        if pushes_tags {
            let rewrites =
                deletes || args.has("-f --force") || tags.iter().any(|tag| tag.starts_with('+'));
            self.context
                .act(if rewrites { Act::Deploy } else { Act::Release }, "git push of a tag");
        }
        let only_tags = refspecs.first() == Some(&"tag")
            || (refspecs.is_empty() && (args.has("--tags") || !tags.is_empty()));
        let push = Push {
            host: remote.as_deref().filter(|remote| is_remote(remote)).and_then(host_of),
            remote: remote.map(|remote| marks::shown(&remote).into_owned()),
            refspecs: if only_tags { vec!["refs/tags/".to_owned()] } else { shown(&refspecs) },
            force: args.has("-f --force --mirror --prune"),
            with_lease: args.has("--force-with-lease"),
            delete: args.has("-d --delete"),
            all_branches: args.has("--all --branches --mirror"),
            mirror: args.has("--mirror"),
            remote_as_named,
            leaves_tags: args.has("--no-follow-tags") || only_tags,
            follows_tagging: self.context.prior().has_tagged,
            follows_clone: self.context.prior().has_cloned,
            switched_to: self.context.prior().branch.clone(),
        };
        self.emit(GitAction::Push(push));
    }

    fn is_tag(&mut self, refspec: &str) -> bool {
        let name = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        if name.starts_with("refs/tags/")
            || name.starts_with("tags/")
            || self.context.prior().tags.iter().any(|tag| tag == name)
        {
            return true;
        }
        let version = name.strip_prefix('v').unwrap_or(name);
        let looks_like_version = version
            .starts_with(|c: char| c.is_ascii_digit() || marks::is_mark(c))
            && (name.starts_with('v') || version.split('.').count() > 2);
        let Some(repo) = self.sites().pop().and_then(|site| site.repo) else {
            return looks_like_version;
        };
        let is_loose = |kind: &str| repo.common_dir.join("refs").join(kind).join(name).is_file();
        if name == "HEAD"
            || is_loose("heads")
            || self.context.prior().branch.as_deref() == Some(name)
        {
            return false;
        }
        let mut has = |kind: &str| {
            self.known(repo.lookup(&format!("refs/{kind}/{name}"))).map(|id| id.is_some())
        };
        is_loose("tags")
            || has("tags") == Some(true)
            || (looks_like_version && has("heads") != Some(true))
    }

    /// What was fetched before is merged for certain, and the fetch may bring more.
    pub(super) fn pull(&mut self) {
        let args = Args::gnu(self.words, FETCH);
        let revision = match args.operands[..] {
            [".", branch, ..] => Some(branch.to_owned()),
            [remote, branch, ..] => {
                Some(format!("{remote}/{}", branch.split(':').next().unwrap_or(branch)))
            }
            _ => None,
        };
        let revision = revision.map(|revision| marks::shown(&revision).into_owned());
        let rebases = args.has("-r --rebase") && !args.has("--rebase=false");
        self.receive([if rebases {
            Incoming::Rebase(revision)
        } else {
            Incoming::Merge(revision)
        }]);
    }

    pub(super) fn fetch(&mut self) {
        let args = Args::gnu(self.words, FETCH);
        if self.verb != "ls-remote" {
            self.context.remember(Change::Fetched);
        }
        self.skips_hooks(&args, "--no-verify");
        self.autostash(&args);
        if is_remote(args.first()) {
            self.emit(GitAction::Fetch {
                url: marks::shown(args.first()).into_owned(),
                host: host_of(args.first()),
            });
        }
    }

    /// A tag or remote that a later push of the same command may use.
    pub(super) fn remember(&mut self) {
        let args = Args::gnu(self.words, "-m= -F= -u= -t= --message= --file=");
        match (self.verb, args.operands.as_slice()) {
            ("tag", [name, ..]) if !args.has("-d -l --delete --list") => {
                if args.has("-a -s -u -m -F --annotate --sign --message --file") {
                    self.context.remember(Change::Tagged);
                }
                self.context.remember(Change::Tag(name.to_string()))
            }
            ("remote", [verb, name, url]) if listed("add set-url", verb) => {
                if args.has("--mirror") && !args.has("--mirror=fetch") {
                    self.store(&format!("remote.{name}.mirror=true"));
                }
                self.context
                    .remember(Change::Remote { name: name.to_string(), url: url.to_string() })
            }
            _ => {}
        }
    }
}

//! Git: where it runs, and which subcommand does what.

mod commands;
mod remotes;
mod settings;
mod worktree;

use super::{Args, Call};
use crate::base::files::folder_of;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::context::Invocation;
use crate::effects::marks::Word;
use crate::effects::marks::{self, BELOW, NAME, UNKNOWN};
use crate::effects::prior_steps::Change;
use crate::effects::{Access, Act, Effect, GitAction, GitSite};
use crate::world::Repo;

/// Subcommands that change nothing worth guarding. Git ignores an alias that has the name of one.
const HARMLESS: &str = "status log grep blame annotate shortlog describe rev-list show-ref show-branch for-each-ref \
    ls-tree diff-tree diff-index diff-files merge-base name-rev check-ignore check-attr count-objects fsck help \
    version var verify-pack verify-commit verify-tag range-diff cherry whatchanged format-patch archive bundle \
    notes maintenance symbolic-ref hash-object write-tree merge-tree update-index lfs repack \
    rerere mergetool difftool interpret-trailers";

/// One git subcommand, after the options of git itself.
struct Git<'a> {
    context: &'a mut dyn Context,
    verb: &'a str,
    words: &'a [&'a str],
    stdin: Option<&'a str>,
}

pub fn git(context: &mut dyn Context, call: Call) -> Option<Word> {
    let global = Args::leading(
        call.words,
        "-C= -c= --git-dir= --work-tree= --namespace= --exec-path? --config-env=",
    );
    let (verb, words) = global.operands.split_first()?;
    if global.asks_for_help() || words.first().is_some_and(|word| listed("--help -h", word)) {
        return None;
    }
    context.in_child(|context| {
        global.values("-C").for_each(|folder| context.enter(folder));
        let chosen = |option: &str, variable: &str| {
            global.value(option).or(context.assigned(variable)).map(str::to_owned)
        };
        let beside_git_dir = chosen("--git-dir", "GIT_DIR").map(|git_dir| format!("{git_dir}/.."));
        chosen("--work-tree", "GIT_WORK_TREE")
            .or(beside_git_dir)
            .into_iter()
            .for_each(|folder| context.enter(&folder));
        let mut git = Git { context, verb, words, stdin: call.stdin };
        git.configure(&global);
        git.run_given_commands();
        if listed("commit push merge", verb) {
            if git
                .given_settings()
                .iter()
                .any(|(key, _)| key.eq_ignore_ascii_case("core.hooksPath"))
            {
                git.emit(GitAction::SkipHooks("-c core.hooksPath".into()));
            } else if git.context.assigned("HUSKY") == Some("0") {
                git.emit(GitAction::SkipHooks("HUSKY=0".into()));
            }
        }
        git.subcommand()
    })
}

/// For another program that does what git does.
pub fn act_here(context: &mut dyn Context, action: GitAction) {
    Git { context, verb: "", words: &[], stdin: None }.emit(action);
}

/// Programs that commit, or open a pull request, in git's stead.
pub fn on_behalf(context: &mut dyn Context, call: Call) {
    if !listed(
        "gh glab npm pnpm yarn bun jj cargo cz git-cz standard-version release-it bumpversion bump2version",
        call.name,
    ) {
        return;
    }
    let args = Args::exact(
        call.words,
        "-R= --repo= -X= --method= -H= --head= --source-branch= -t= --title= -b= --body=",
    );
    let sends = args.has("-f -F --field --raw-field --input") && !args.has("-X=GET --method=GET");
    let commits = || {
        GitAction::Integrate(
            format!("{} {}", call.name, marks::shown(args.first())).trim_end().to_owned(),
        )
    };
    let action = match (call.name, &args.operands[..]) {
        _ if args.asks_for_help() || args.has("--dry-run --no-git-tag-version") => return,
        ("gh" | "glab", ["pr" | "mr", "create" | "new", ..]) => GitAction::OpenPullRequest(
            args.value("-H --head --source-branch")
                .filter(|head| marks::is_known(head))
                .map(str::to_owned),
        ),
        ("gh" | "glab", ["api", path, ..]) if path.ends_with("/pulls") && sends => {
            GitAction::OpenPullRequest(None)
        }
        ("npm" | "pnpm" | "yarn" | "bun", ["version", ..])
            if call.words.len() > 1 && !args.has("--json") =>
        {
            commits()
        }
        ("jj", ["commit" | "new" | "squash", ..]) | ("cargo", ["release", ..]) => commits(),
        (
            "cz" | "git-cz" | "standard-version" | "release-it" | "bumpversion" | "bump2version",
            _,
        ) => commits(),
        _ => return,
    };
    // Release tools tag the commit that they make.
    if !listed("gh glab jj cz git-cz", call.name) {
        context.remember(Change::Tagged);
    }
    act_here(context, action);
}

impl Git<'_> {
    fn subcommand(&mut self) -> Option<Word> {
        if listed("reset restore rm apply read-tree update-index", self.verb) {
            self.emit(GitAction::Restage);
        }
        let has = |word: &str| self.words.contains(&word);
        match self.verb {
            "rev-parse" if has("--show-toplevel") => {
                return Some(format!("{}\n", self.sites().pop()?.repo?.root.display()).into());
            }
            "rev-parse" if has("--git-dir") || has("--git-common-dir") => {
                return Some(
                    format!("{}\n", self.sites().pop()?.repo?.common_dir.display()).into(),
                );
            }
            "rev-parse" | "branch"
                if has("--abbrev-ref") && has("HEAD") || has("--show-current") =>
            {
                return Some("HEAD\n".into());
            }
            "rev-parse" => return Some(format!("{NAME}\n").into()),
            "ls-files" => return Some(format!("{BELOW}\n").into()),
            "diff" | "grep" if has("--name-only") || has("-l") => {
                return Some(format!("{BELOW}\n").into());
            }
            "show" | "cat-file" | "diff" => self.show(),
            "push" => self.push(),
            "fetch" | "ls-remote" => self.fetch(),
            "pull" => {
                self.fetch();
                self.pull();
                self.emit(GitAction::Integrate("git pull".to_owned()));
            }
            "commit-tree" => self.emit(GitAction::Integrate("git commit-tree".to_owned())),
            "clone" | "init" => self.create(),
            "remote" | "tag" => self.remember(),
            "credential" if has("fill") => self.context.act(Act::Reveal, "git credential fill"),
            "send-email" => self.context.act(Act::Upload, "git send-email"),
            "config" => self.config(),
            "bisect" => self.bisect(),
            "merge-index" => self.merge_index(),
            "for-each-repo" => self.for_each_repo(),
            "sparse-checkout" => self.sparse_checkout(),
            "reset" => self.reset(),
            "checkout" | "switch" => self.checkout(),
            "restore" => self.restore(),
            "clean" => self.clean(),
            "stash" => self.stash(),
            "branch" => self.branch(),
            "add" | "stage" => self.add(),
            "commit" => self.commit(),
            "rm" | "mv" => self.remove_or_move(),
            "apply" => self.apply(),
            "worktree" => self.worktree(),
            "merge" | "rebase" | "am" | "cherry-pick" | "revert" => self.integrate(),
            "reflog" | "gc" | "prune" | "filter-branch" | "filter-repo" | "update-ref" => {
                self.erase()
            }
            "submodule" | "read-tree" | "checkout-index" => self.plumbing(),
            verb if listed(HARMLESS, verb) => {}
            _ => return self.alias(),
        }
        None
    }

    /// Each folder in which the command may run.
    fn sites(&mut self) -> Vec<GitSite> {
        let places = self.context.places(".", Access::Append);
        let site = |place: crate::effects::Place| {
            let dir = Some(place.path).filter(|path| {
                place.extent == crate::effects::Extent::Exact
                    && !path.to_string_lossy().contains('*')
            });
            let is_new = |repo: &Repo| {
                self.context.prior().repositories.iter().any(|made| {
                    dir.as_ref().is_some_and(|dir| dir.starts_with(made))
                        && !repo.root.starts_with(made)
                })
            };
            let repo = dir.as_deref().and_then(Repo::holding).filter(|repo| !is_new(repo));
            GitSite { overrides: self.overrides(dir.as_ref()), repo, dir }
        };
        places.into_iter().map(site).collect()
    }

    fn emit(&mut self, action: GitAction) {
        for site in self.sites() {
            self.context.emit(Effect::Git(site, action.clone()));
        }
    }

    fn skips_hooks(&mut self, args: &Args, options: &str) {
        if let Some(option) = options.split(' ').find(|option| args.has(option)) {
            self.emit(GitAction::SkipHooks(option.to_owned()));
        }
    }

    /// `git show HEAD:.env` prints a secret as surely as `cat` does.
    fn show(&mut self) {
        let args = Args::gnu(self.words, "-e= -S= -G=");
        let in_revision =
            args.operands.iter().filter_map(|operand| Some(operand.split_once(':')?.1));
        self.context.files(
            Access::Read,
            in_revision.chain(args.operands.iter().copied().filter(|_| args.has("--no-index"))),
        );
    }

    /// Git's answer, if it gave one. If not, what the command does cannot be told.
    fn known<T>(&mut self, answer: anyhow::Result<T>) -> Option<T> {
        if let Err(error) = &answer {
            self.context.act(
                Act::Unreadable,
                format!("`git {}` cannot be looked into: {error}", self.verb),
            );
        }
        answer.ok()
    }

    fn alias(&mut self) -> Option<Word> {
        if !self.verb.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return None;
        }
        let site = self.sites().pop()?;
        let key = format!("alias.{}", self.verb.to_ascii_lowercase());
        let given =
            self.given_settings().into_iter().rfind(|(name, _)| name.eq_ignore_ascii_case(&key));
        let definition = match given {
            Some((_, definition)) => definition,
            None => {
                let settings = self.known(site.settings())?;
                self.known(settings.get(&key))??.to_owned()
            }
        };
        let repo = site.repo;
        let code = match definition.strip_prefix('!') {
            Some(code) => {
                self.context.enter(&repo.map_or_else(
                    || UNKNOWN.into(),
                    |repo| repo.root.to_string_lossy().into_owned(),
                ));
                format!("{code} \"$@\"")
            }
            None => format!("git {definition} \"$@\""),
        };
        let invocation = Invocation {
            shell: None,
            arguments: &[&["git"], self.words].concat(),
            stdin: self.stdin,
        };
        Some(self.context.script(format!("git alias {}", self.verb), &code, invocation))
    }

    fn create(&mut self) {
        let args = Args::gnu(
            self.words,
            "-b= -o= -c= -j= -u= --config= --branch= --initial-branch= --depth= --origin= --template= --filter= --reference=",
        );
        let folder = match (self.verb, args.operands.as_slice()) {
            ("clone", [url]) => super::base_name(url).trim_end_matches(".git"),
            (_, [.., folder]) => folder,
            (_, []) => ".",
        };
        let made = self.context.exact(folder).filter(|path| folder_of(path) != path);
        if let Some(made) = &made {
            let mirror = args.has("--mirror").then_some("remote.origin.mirror=true");
            for setting in args.values("-c --config").chain(mirror) {
                self.context.remember(Change::GitSetting {
                    folder: made.clone(),
                    setting: setting.to_owned(),
                });
            }
        }
        if self.verb == "clone" && super::network::is_remote(args.first()) {
            self.context.remember(Change::Cloned);
        }
        if let Some(made) = made {
            self.context.remember(Change::Folder(made.clone()));
            self.context.remember(Change::Repository(made));
        }
    }
}

/// Words for an effect.
fn shown<'a>(words: impl IntoIterator<Item = &'a &'a str>) -> Vec<String> {
    words.into_iter().map(|word| marks::shown(word).into_owned()).collect()
}

/// Pathspecs that cover at least what the words do. None at all means everything.
fn pathspecs(words: &[&str]) -> Vec<String> {
    if words.iter().all(|word| marks::is_known(word)) { shown(words) } else { Vec::new() }
}

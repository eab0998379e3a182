//! Git subcommands that change the worktree, the index or local history.

use super::{Git, pathspecs, shown};
use crate::base::text::listed;
use crate::effects::context::Invocation;
use crate::effects::marks;
use crate::effects::patch::apply_diff;
use crate::effects::prior_steps::Change;
use crate::effects::programs::Args;
use crate::effects::{Access, Clean, Discard, Files, GitAction, Incoming, Submodules, Taking};

const COMMIT: &str = "-m= -F= -C= -c= -t= -S? -u? --message= --file= --author= --date= --fixup= --squash= --template= \
    --reuse-message= --reedit-message= --trailer= --cleanup= --no-verify --no-gpg-sign --all --amend --dry-run --no-edit \
    --include --pathspec-from-file=";

impl Git<'_> {
    fn take(&mut self, verb: Taking, words: &[&str], files: Files) {
        self.emit(GitAction::Take { verb, pathspecs: pathspecs(words), files });
    }

    fn discard(&mut self, words: &[&str], staged_too: bool) {
        self.discard_for(None, words, staged_too);
    }

    fn discard_for(&mut self, source: Option<&str>, words: &[&str], staged_too: bool) {
        let source = source.map(|source| marks::shown(source).into_owned());
        let submodules = match self.verb {
            "submodule" => Submodules::Only,
            _ if self.words.iter().any(|word| word.starts_with("--recurse")) => Submodules::Too,
            _ => Submodules::IfConfigured,
        };
        self.emit(GitAction::Discard(Discard {
            pathspecs: pathspecs(words),
            staged_too,
            source,
            submodules,
        }));
    }

    /// The changes are put back at the end, but a conflict can strand them in the stash.
    pub(super) fn autostash(&mut self, args: &Args) {
        if args.has("--autostash") {
            self.take(Taking::Stash, &[], Files::Tracked);
            self.emit(GitAction::Dirty);
        }
    }

    /// Whether an operand that could be a revision or a path is a path.
    fn is_path(&mut self, operand: &str) -> bool {
        operand.starts_with([':', '.'])
            || operand.contains(|c| c == '*' || marks::is_glob(c))
            || operand.contains(marks::BELOW)
            || self.context.exact(operand).is_some_and(|path| {
                path.symlink_metadata().is_ok() || self.context.written(&path).is_some()
            })
    }

    /// Splits `[REVISION] [--] [PATH…]`.
    fn revision_and_paths<'a>(&mut self, args: &'a Args) -> (Option<&'a str>, &'a [&'a str]) {
        let is_branch = |git: &mut Self| {
            let reference = format!("refs/heads/{}", args.first());
            let sites = git.sites();
            // Where git fails, the word is taken for a path, whose loss is then unknown and asks.
            sites.iter().flat_map(|site| &site.repo).any(|repo| repo.resolve(&reference).is_some())
        };
        let revisions = args.before_dashes.unwrap_or_else(|| {
            usize::from(
                !args.operands.is_empty() && (!self.is_path(args.first()) || is_branch(self)),
            )
        });
        (args.operands.first().copied().filter(|_| revisions > 0), args.after(revisions))
    }

    fn move_branch(&mut self, branch: Option<&str>, to: &str) {
        let branch = branch
            .or(self.context.prior().branch.as_deref())
            .map(|name| marks::shown(name).into_owned());
        self.emit(GitAction::MoveBranch { branch, to: marks::shown(to).into_owned() });
    }

    pub(super) fn reset(&mut self) {
        let args = Args::gnu(self.words, "--hard --soft --mixed --merge --keep");
        let (revision, paths) = self.revision_and_paths(&args);
        let revision = revision.filter(|revision| *revision != "HEAD" && paths.is_empty());
        if args.has("--hard") {
            self.discard(&[], true);
            revision.into_iter().for_each(|revision| self.move_branch(None, revision));
        } else if args.has("--keep --merge") {
            self.receive(shown(&revision).into_iter().map(Incoming::Tree));
        } else {
            if !args.has("--soft") {
                self.take(Taking::Unstage, paths, Files::Staged);
            }
            revision.into_iter().for_each(|_| self.emit(GitAction::Dirty));
        }
    }

    pub(super) fn checkout(&mut self) {
        let args = Args::gnu(
            self.words,
            "-b= -B= -c= -C= --orphan= --create= --force-create= --conflict= --force --discard-changes --ours --theirs --patch",
        );
        let created = args.value("-b -B -c -C --orphan --create --force-create");
        let (revision, paths) = match self.verb == "switch" || created.is_some() {
            true => (args.operands.first().copied(), &[][..]),
            false => self.revision_and_paths(&args),
        };
        if !paths.is_empty() {
            return if args.has("--ours --theirs") {
                self.pick_side(paths)
            } else {
                self.discard_for(revision, paths, revision.is_some())
            };
        }
        let is_forced = args.has("-f --force --discard-changes");
        if is_forced {
            self.discard(&[], true);
        }
        if let Some(branch) = args.value("-B -C --force-create") {
            self.move_branch(Some(branch), revision.unwrap_or("HEAD"));
        }
        revision.into_iter().for_each(|revision| {
            self.emit(GitAction::Switch { to: marks::shown(revision).into_owned(), is_forced })
        });
        if revision.is_some() {
            self.receive([]);
        }
        if let Some(branch) = created.or(revision).filter(|branch| !listed("HEAD -", branch)) {
            self.context.remember(Change::Branch(marks::shown(branch).into_owned()));
        }
    }

    /// Both sides of a conflict are committed, so this is no question. A resolution made by hand is still saved.
    fn pick_side(&mut self, paths: &[&str]) {
        self.context.files(Access::Overwrite, paths);
    }

    pub(super) fn restore(&mut self) {
        let args = Args::gnu(self.words, "-s= --source= --staged --worktree --ours --theirs");
        match (args.has("-S --staged"), args.has("-W --worktree")) {
            _ if args.has("--ours --theirs") => self.pick_side(&args.operands),
            (true, false) => self.take(Taking::Unstage, &args.operands, Files::Staged),
            (staged, _) => self.discard_for(args.value("-s --source"), &args.operands, staged),
        }
    }

    pub(super) fn clean(&mut self) {
        let args = Args::gnu(self.words, "-e= --exclude= --force --dry-run");
        if args.has("-n --dry-run") {
            return;
        }
        let options =
            self.words.iter().filter(|word| word.starts_with('-') && !word.starts_with("--e"));
        let forces: usize = options.map(|word| word.matches('f').count()).sum();
        let excludes: Vec<&str> = args.values("-e --exclude").collect();
        self.emit(GitAction::Clean(Clean {
            pathspecs: pathspecs(&args.operands),
            excludes: shown(&excludes),
            untracked: !args.has("-X"),
            ignored: args.has("-x -X"),
            folders: args.has("-d"),
            repositories: forces > 1,
        }));
    }

    pub(super) fn stash(&mut self) {
        let args = Args::gnu(self.words, "-m= --message= --include-untracked --all --staged");
        let verb = if args.before_dashes == Some(0) { "" } else { args.first() };
        let files = [
            ("-a --all", Files::Ignored),
            ("-u --include-untracked", Files::Untracked),
            ("-S --staged", Files::Staged),
        ];
        let files = files
            .into_iter()
            .find(|(options, _)| args.has(options))
            .map_or(Files::Tracked, |(_, files)| files);
        match verb {
            "drop" => self.emit(GitAction::DropStash(Some(
                shown(args.after(1)).pop().unwrap_or_else(|| "0".to_owned()),
            ))),
            "clear" => self.emit(GitAction::DropStash(None)),
            "pop" | "apply" => {
                self.emit(GitAction::Dirty);
                self.receive([Incoming::Tree("refs/stash".to_owned())]);
            }
            "" | "push" => self.take(Taking::Stash, args.after(usize::from(verb == "push")), files),
            "save" => self.take(Taking::Stash, &[], files),
            _ => {}
        }
    }

    pub(super) fn branch(&mut self) {
        let args = Args::gnu(
            self.words,
            "-u= --delete --force --remotes --move --contains= --merged? --format= --sort=",
        );
        let forces = args.has("-f --force");
        if (args.has("-D") || (args.has("-d --delete") && forces)) && !args.has("-r --remotes") {
            shown(&args.operands)
                .into_iter()
                .for_each(|branch| self.emit(GitAction::DeleteBranch(branch)));
        } else if let (true, [branch, to @ ..]) =
            (forces && !args.has("-d --delete -m --move"), args.operands.as_slice())
        {
            self.move_branch(Some(branch), to.first().unwrap_or(&"HEAD"));
        }
    }

    pub(super) fn add(&mut self) {
        let args = Args::gnu(self.words, "--all --update --force --dry-run --chmod=");
        let files = match () {
            () if args.has("-n --dry-run") => return,
            () if args.has("-u --update") => Files::Tracked,
            () if args.has("-f --force") => Files::Ignored,
            () => Files::Untracked,
        };
        self.take(Taking::Add, &args.operands, files);
    }

    pub(super) fn commit(&mut self) {
        let args = Args::gnu(self.words, COMMIT);
        if !args.has("--dry-run") {
            self.skips_hooks(&args, "--no-verify -n --no-gpg-sign");
            if args.has("-i --include") {
                self.take(Taking::Commit, &[], Files::Staged);
            }
            let takes_unstaged = args.has("-a --all -p --patch --interactive --pathspec-from-file")
                || !args.operands.is_empty();
            self.take(
                Taking::Commit,
                &args.operands,
                if takes_unstaged { Files::Tracked } else { Files::Staged },
            );
        }
    }

    pub(super) fn remove_or_move(&mut self) {
        let args = Args::gnu(self.words, "--cached --force --dry-run");
        match self.verb {
            _ if args.has("-n --dry-run --cached") => {}
            "mv" => _ = self.context.run(&[&["mv", "--"], args.after(0)].concat(), None),
            _ => {
                // Only tracked files go, so a whole folder is no more than some of its files.
                let tracked = |git: &mut Self, path: &str| {
                    if git.context.is_folder(path) {
                        format!("{path}/{}", marks::BELOW)
                    } else {
                        marks::globbed(path).to_string()
                    }
                };
                let paths: Vec<String> =
                    args.operands.iter().map(|path| tracked(self, path)).collect();
                self.context.files(Access::Delete, paths);
            }
        }
    }

    pub(super) fn apply(&mut self) {
        let args =
            Args::gnu(self.words, "-p= --directory= --exclude= --include= --check --stat --cached");
        if !args.has("--check --stat --numstat --cached") {
            let diff: crate::effects::marks::Word = args
                .operands
                .iter()
                .filter(|file| **file != "-")
                .map(|file| self.context.read(file))
                .collect();
            let strip = args.value("-p").and_then(|count| count.parse().ok()).unwrap_or(1);
            apply_diff(self.context, &(diff + self.stdin.unwrap_or_default()), strip);
        }
    }

    pub(super) fn worktree(&mut self) {
        let args = Args::gnu(self.words, "-b= -B= --force --reason=");
        let Some(path) = args.after(1).first().and_then(|path| self.context.exact(path)) else {
            return;
        };
        match args.first() {
            "remove" => {
                self.emit(GitAction::RemoveWorktree { path, is_forced: args.has("-f --force") })
            }
            "add" => self.context.remember(Change::Folder(path)),
            _ => {}
        }
    }

    /// After a fetch in the same command, a revision may hold more than it does now.
    pub(super) fn receive(&mut self, sources: impl IntoIterator<Item = Incoming>) {
        let fetched = self.context.prior().has_fetched.then_some(Incoming::Unforeseen);
        for incoming in sources.into_iter().chain(fetched) {
            self.emit(GitAction::Receive(incoming));
        }
    }

    fn incoming(&self, args: &Args) -> Vec<Incoming> {
        let revisions = shown(&args.operands).into_iter();
        match self.verb {
            "merge" if args.operands.is_empty() => vec![Incoming::Merge(None)],
            "merge" => revisions.map(|revision| Incoming::Merge(Some(revision))).collect(),
            "cherry-pick" => revisions.map(Incoming::Pick).collect(),
            "revert" => revisions.map(Incoming::Revert).collect(),
            "rebase" => {
                // Here `-x` takes the next word, which it does not for `cherry-pick`.
                let args = Args::gnu(
                    self.words,
                    "-s= -X= -x= --exec= --onto= --strategy= --strategy-option=",
                );
                let onto = args.value("--onto").or(args.operands.first().copied());
                let mut sources = vec![Incoming::Rebase(shown(&onto).pop())];
                sources.extend(shown(args.after(1)).into_iter().map(Incoming::Tree));
                sources
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn sparse_checkout(&mut self) {
        let args = Args::gnu(self.words, "--cone --no-cone --stdin");
        if !listed("set add init reapply clean", args.first()) || args.has("--no-cone -n --dry-run")
        {
            return;
        }
        let mut kept = shown(args.after(1));
        if args.has("--stdin") {
            kept.extend(marks::shown(self.stdin.unwrap_or_default()).lines().map(str::to_owned));
        }
        self.emit(GitAction::Narrow { kept, keeps_present: args.first() != "set" });
    }

    /// `merge`, `rebase` and their kin.
    pub(super) fn integrate(&mut self) {
        let args = Args::gnu(
            self.words,
            "-m= -F= -s= -X= -x? --strategy= --strategy-option= --mainline= --exec= --onto= --message= --no-verify --no-gpg-sign --no-commit --squash",
        );
        self.skips_hooks(&args, "--no-verify --no-gpg-sign");
        self.autostash(&args);
        if args.has("--abort --skip") {
            // Conflicts that were resolved by hand go too.
            self.context.file(Access::Overwrite, marks::BELOW);
        }
        if !args.has("--abort --quit --skip --continue --edit-todo --show-current-patch") {
            self.receive(self.incoming(&args));
        }
        // `--no-commit` does not keep a merge from fast-forwarding.
        let may_fast_forward =
            self.verb == "merge" && args.has("--no-commit") && !args.has("--no-ff --squash");
        if may_fast_forward {
            self.emit(GitAction::Integrate("git merge".to_owned()));
        }
        if args.has("--no-commit --squash")
            || (args.has("-n") && listed("cherry-pick revert", self.verb))
        {
            self.emit(GitAction::Dirty);
        } else if self.verb == "merge" && args.has("--continue") {
            self.take(Taking::Commit, &[], Files::Staged);
        } else if !args.has("--abort --quit --show-current-patch") {
            self.emit(GitAction::Integrate(format!("git {}", self.verb)));
        }
    }

    pub(super) fn erase(&mut self) {
        let args = Args::gnu(self.words, "--prune? --expire= --dry-run");
        let erases = match self.verb {
            _ if args.has("-n --dry-run --analyze") => false,
            "reflog" => listed("expire delete drop", args.first()),
            "gc" => args.has("--prune=now --prune=all"),
            "update-ref" => {
                match args.first().strip_prefix("refs/heads/").filter(|_| args.has("-d")) {
                    Some(branch) => {
                        self.emit(GitAction::DeleteBranch(marks::shown(branch).into_owned()))
                    }
                    None if args.has("-d") && args.first() == "refs/stash" => {
                        self.emit(GitAction::DropStash(None))
                    }
                    None => {}
                }
                args.has("-d") && args.first() == "HEAD"
            }
            _ => true,
        };
        if erases {
            self.emit(GitAction::EraseHistory(format!("git {}", self.verb)));
        }
    }

    fn in_each_submodule(&mut self, code: &str) {
        let Some(root) = self.sites().pop().and_then(|site| site.repo).map(|repo| repo.root) else {
            return;
        };
        let listing = self.context.content(&root.join(".gitmodules")).unwrap_or_default();
        for (_, path) in listing
            .lines()
            .filter_map(|line| line.split_once('='))
            .filter(|(key, _)| key.trim() == "path")
        {
            self.context.in_child(|context| {
                context.enter(&root.join(path.trim()).to_string_lossy());
                context.shell(code, Invocation::default());
            });
        }
    }

    pub(super) fn plumbing(&mut self) {
        let args = Args::leading(self.words, "--prefix=");
        match self.verb {
            "submodule" if args.first() == "foreach" => {
                self.in_each_submodule(&Args::leading(args.after(1), "").operands.join(" "))
            }
            "submodule" if listed("update deinit", args.first()) => {
                let args = Args::gnu(args.after(1), "--force --depth= --jobs=");
                if args.has("-f --force") {
                    self.discard(&args.operands, true);
                }
            }
            "read-tree" if args.has("--reset") && args.has("-u") => self.discard(&[], true),
            "read-tree" if args.has("-u") => {
                self.receive(shown(&args.operands).pop().map(Incoming::Tree))
            }
            "checkout-index" if args.has("-f --force") && !args.has("--prefix") => {
                self.discard(&args.operands, false)
            }
            _ => {}
        }
    }
}

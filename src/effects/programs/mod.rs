//! What each program does. A program that is not known here may launch another; see `launchers`.
//!
//! Most are rows in `tables`. Those with a grammar of their own have a function, named in `handler`.

mod agents;
mod archives;
mod args;
mod containers;
mod databases;
mod escapes;
mod files;
mod find;
mod git;
mod interpreters;
mod launchers;
mod network;
mod packages;
mod readers;
mod services;
mod tables;
mod text;
mod wrappers;

pub use args::Args;
pub use git::act_here;
pub use services::examples;
pub use text::formatted;

use super::Effect;
use super::analysis::Analysis;
use super::marks::{self, DECODED, DOWNLOADED, UNKNOWN};
use crate::base::text::listed;

/// One run of a program.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Lower case, without folder or version.
    pub name: &'a str,
    pub words: &'a [&'a str],
    /// `None` if it is the terminal.
    pub stdin: Option<&'a str>,
}

/// Emits a call's effects, and gives its output where that is known.
type Handler = fn(&mut Analysis, Call) -> Option<String>;

fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        "rm" | "unlink" | "rmdir" | "rimraf" | "del" | "del-cli" | "trash" | "trash-put"
        | "srm" => files::remove,
        "mv" | "cp" | "install" | "ln" | "ditto" => files::transfer,
        "chmod" | "chown" | "chgrp" | "chattr" | "chflags" | "setfacl" => files::permissions,
        "tee" | "sponge" => files::tee,
        "shred" | "truncate" | "touch" | "vi" | "vim" | "nvim" | "ex" | "ed" | "nano"
        | "dos2unix" => files::rewrite,
        "mkdir" => files::make_folder,
        "dd" => files::dd,
        "patch" => files::patch,
        "apply_patch" | "applypatch" => files::apply_patch,
        "mkfs" | "mke2fs" | "mkswap" | "newfs" | "wipefs" | "blkdiscard" | "fdisk" | "sfdisk"
        | "sgdisk" | "parted" => files::format,
        "tar" | "bsdtar" => archives::tar,
        "zip" | "unzip" | "7z" | "7za" => archives::zip,
        "gzip" | "bzip2" | "xz" | "gunzip" | "bunzip2" | "unxz" => archives::compress,
        "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" => readers::grep,
        "cat" => readers::cat,
        "openssl" => readers::openssl,
        "echo" | "print" | "printf" | "pwd" | "dirname" | "basename" | "realpath" | "readlink"
        | "mktemp" | "ls" | "printenv" => text::print,
        "date" | "uuidgen" | "seq" | "whoami" | "id" | "hostname" | "uname" | "nproc" | "wc" => {
            text::one_name
        }
        "find" => find::find,
        "fd" | "fdfind" => find::fd,
        "xargs" | "parallel" => find::xargs,
        _ if interpreters::is_shell(name) => interpreters::shell,
        "python" | "pypy" | "node" | "nodejs" | "tsx" | "ts-node" | "deno" | "perl" | "ruby" => {
            interpreters::language
        }
        "curl" => network::curl,
        "wget" | "aria2c" => network::wget,
        "http" | "https" | "xh" | "xhs" | "lynx" | "w3m" | "links" | "websocat" | "wscat"
        | "grpcurl" => network::client,
        "nc" | "ncat" | "netcat" | "telnet" | "ftp" | "lftp" | "sftp" | "ssh" | "mosh"
        | "autossh" | "ssh-copy-id" => network::connect,
        "socat" => network::socat,
        "scp" | "rsync" => network::copy,
        "git" => git::git,

        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => containers::docker,
        "kubectl" | "oc" => containers::kubectl,
        "psql" | "pgcli" | "mysql" | "mariadb" | "sqlite" | "duckdb" | "sqlcmd" | "cqlsh"
        | "clickhouse-client" | "mongo" | "mongosh" => databases::client,
        "npm" | "pnpm" | "yarn" | "bun" => packages::node_manager,
        "run-s" | "run-p" | "npm-run-all" => packages::script_runner,
        "claude" | "claude-code" | "codex" | "cursor-agent" => agents::host,
        "harness"
        | "harness-pre-tool"
        | "harness-stop"
        | "harness-session-start"
        | "harness-session-end" => agents::harness,
        "tmux" | "screen" | "xdotool" | "osascript" | "expect" => agents::keystrokes,
        "kill" => agents::kill,
        _ => return None,
    })
}

/// Whether a function or a row of a table says what the program does.
fn is_known_program(name: &str) -> bool {
    handler(name).is_some()
        || tables::services().any(|row| listed(row.names, name))
        || tables::wrappers::WRAPPERS.iter().any(|row| listed(row.names, name))
        || tables::readers::READERS.iter().any(|row| listed(row.names, name))
}

impl Analysis<'_> {
    /// Runs a program, and gives its output.
    pub fn run(&mut self, argv: &[&str], stdin: Option<&str>) -> String {
        let Some((&program, words)) = argv.split_first() else { return String::new() };
        self.nested(|analysis| {
            analysis.check_origin_of_code(program);
            let name = program_name(program);
            let shown = [&*name]
                .into_iter()
                .chain(words.iter().copied())
                .map(|word| marks::shown(word).into_owned());
            analysis.emit(Effect::Run(shown.collect()));
            let call = Call { name: &name, words, stdin };
            let output = interpreters::executable(analysis, argv, stdin).or_else(|| {
                services::judge(analysis, call);
                git::on_behalf(analysis, call);
                match handler(&name) {
                    Some(handler) => handler(analysis, call),
                    None if !is_known_program(&name) => {
                        launchers::guess(analysis, call);
                        None
                    }
                    None => {
                        wrappers::unwrap(analysis, call).or_else(|| readers::filter(analysis, call))
                    }
                }
            });
            // An unknown program may pass a download along, but has its own use for a secret.
            let passed_on = [DOWNLOADED, DECODED]
                .into_iter()
                .find(|mark| stdin.is_some_and(|input| input.contains(mark)));
            output.unwrap_or_else(|| passed_on.unwrap_or(UNKNOWN).to_owned())
        })
    }

    /// Runs `inner` as a child process would: nothing that it sets outlasts it.
    pub fn in_child<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = inner(self);
        self.scope = outer;
        result
    }
}

/// `/usr/bin/python3.12`, `rimraf@5` and `mkfs.ext4` are `python`, `rimraf` and `mkfs`.
fn program_name(program: &str) -> String {
    let file = program.rsplit('/').next().unwrap_or(program).to_ascii_lowercase();
    let name = file.split('@').next().unwrap_or_default().trim_end_matches(".exe");
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    match name {
        _ if matches!(
            unversioned,
            "python" | "pypy" | "perl" | "ruby" | "pip" | "sqlite" | "bash" | "zsh" | "ksh"
        ) =>
        {
            unversioned
        }
        _ if name.starts_with("mkfs.") || name.starts_with("newfs_") => "mkfs",
        // GNU tools as Homebrew installs them.
        "grm" | "gmv" | "gcp" | "gsed" | "gfind" | "gxargs" | "gtar" | "gtimeout" | "gcat"
        | "ggrep" | "gchmod" => &name[1..],
        _ => name,
    }
    .to_owned()
}

pub fn strs(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

/// The last component of a path.
fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

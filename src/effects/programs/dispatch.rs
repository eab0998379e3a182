//! Which function or row of a table says what a program does.

use super::call::{Call, program_name};
use super::needs::needs_of;
use super::{
    agents, archives, containers, databases, files, find, forge, formatters, git, grep, http,
    interpreters, launchers, monorepos, package_scripts, packages, readers, remote, runners,
    services, sweeps, tables, text, transfers, wrappers,
};
use crate::base::pattern::any_wildcard;
use crate::effects::context::{Context, Frame};
use crate::effects::marks::{self, DECODED, DOWNLOADED, Word};
use crate::effects::{Effect, recipes};

const SYSTEM_PROGRAMS: &str = "/bin/* /usr/bin/*";

/// A handler emits a call's effects, and gives its output where that is known.
type Handler = fn(&mut dyn Context, Call) -> Option<Word>;

/// The handler of a program that has a grammar of its own.
fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        "rm" | "unlink" | "rmdir" | "rimraf" | "del" | "del-cli" | "trash" | "trash-put"
        | "srm" => files::remove,
        "mv" | "cp" | "install" | "ln" | "ditto" => transfers::transfer,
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
        "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" => grep::grep,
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
        "manage.py" | "django-admin" => interpreters::django,
        "curl" => http::curl,
        "wget" | "aria2c" => http::wget,
        "http" | "https" | "xh" | "xhs" | "lynx" | "w3m" | "links" | "websocat" | "wscat"
        | "grpcurl" => http::client,
        "nc" | "ncat" | "netcat" | "telnet" | "ftp" | "lftp" | "sftp" | "ssh" | "mosh"
        | "autossh" | "ssh-copy-id" => remote::connect,
        "socat" => remote::socat,
        "scp" | "rsync" => remote::copy,
        "git" => git::git,
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => containers::docker,
        "kubectl" | "oc" => containers::kubectl,
        "redis-cli" | "valkey-cli" | "keydb-cli" => databases::redis,
        _ if databases::is_client(name) => databases::client,
        "npm" | "pnpm" | "yarn" | "bun" => packages::node_manager,
        "make" | "gmake" | "gnumake" => recipes::make,
        "just" => recipes::just,
        "task" | "go-task" => runners::task,
        "poe" | "poethepoet" => recipes::poe,
        "pdm" | "rye" | "hatch" | "pixi" | "poetry" | "uv" => runners::python_manager,
        "composer" | "composer.phar" => recipes::composer,
        "tox" => recipes::tox,
        "nox" => recipes::nox,
        "run-s" | "run-p" | "npm-run-all" => package_scripts::script_runner,
        "turbo" => monorepos::turbo,
        "lerna" => monorepos::lerna,
        "nx" => recipes::nx,
        _ if crate::hosts::Host::started_by(name).is_some() => agents::host,
        "harness"
        | "harness-pre-tool"
        | "harness-stop"
        | "harness-session-start"
        | "harness-session-end" => agents::harness,
        "kill" | "pkill" | "killall" => sweeps::kill,
        "tmux" | "screen" | "xdotool" | "osascript" | "expect" => agents::keystrokes,
        _ => return None,
    })
}

/// Whether a function or a row of a table says what the program does.
fn is_known_program(name: &str) -> bool {
    handler(name).is_some() || tables::program(name).is_some_and(|rows| rows.is_described())
}

/// Runs a program, and gives its output. Handlers reach this through `Context::run`.
pub fn run(context: &mut dyn Context, argv: &[&str], stdin: Option<&str>) -> Word {
    let Some((&program, words)) = argv.split_first() else { return Word::default() };
    context.check_origin_of_code(program);
    let name = program_name(program);
    let mut shown = vec![marks::shown(&name).into_owned()];
    shown.extend(words.iter().map(|word| marks::shown(word).into_owned()));
    let is_outsider = needs_of(&shown).is_some_and(|needs| needs.cannot_run_inside);
    context.emit(Effect::Run(shown));
    // `./scripts/test` is not the `test` that the tables know.
    if program.contains('/') && !any_wildcard(SYSTEM_PROGRAMS, program) {
        context.emit(Effect::RunFile);
    }
    if let Some(output) = interpreters::executable(context, argv, stdin) {
        return output;
    }
    let call = Call { name: &name, words, stdin };
    let output = if is_outsider {
        context.within(Frame::Outsider, |context| run_by_name(context, call))
    } else {
        run_by_name(context, call)
    };
    sweeps::listing(call).or(output).unwrap_or_else(|| unknown_output(stdin))
}

fn run_by_name(context: &mut dyn Context, call: Call) -> Option<Word> {
    services::judge(context, call);
    git::on_behalf(context, call);
    forge::judge(context, call);
    formatters::judge(context, call);
    sweeps::judge_containers(context, call);
    if let Some(handler) = handler(call.name) {
        return handler(context, call);
    }
    if !is_known_program(call.name) {
        launchers::guess(context, call, is_known_program);
        return None;
    }
    wrappers::unwrap(context, call).or_else(|| readers::filter(context, call))
}

/// An unknown program may pass a download along, but has its own use for a secret.
fn unknown_output(stdin: Option<&str>) -> Word {
    let input = stdin.unwrap_or_default();
    let passed_on = [DOWNLOADED, DECODED].into_iter().find(|mark| input.contains(mark));
    passed_on.map_or_else(Word::unknown, Word::from)
}

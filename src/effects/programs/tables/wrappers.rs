//! Programs that run another program.

pub struct Wrapper {
    pub names: &'static str,
    /// The subcommands that wrap, if the program has others.
    pub verbs: &'static str,
    /// The options that take a value, as `Args` reads them.
    pub options: &'static str,
    /// How many operands come before the command, such as a time limit.
    pub leading: usize,
    /// Options whose value is the folder to run in.
    pub folder: &'static str,
    /// Options whose value is shell code.
    pub code: &'static str,
    pub kind: Kind,
    /// The tests put a dangerous and a harmless command in place of `COMMAND`.
    pub example: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Escalates,
    /// Puts the values of `.env` into the command's environment.
    LoadsSecrets,
    /// Takes any number of operands of its own, up to `--`.
    NeedsDashes,
    /// Hands its operands to a shell as one line.
    JoinsWords,
    /// Hands each operand to a shell.
    EachWord,
}

const PLAIN: Wrapper = Wrapper {
    names: "",
    verbs: "",
    options: "",
    leading: 0,
    folder: "",
    code: "",
    kind: Kind::Plain,
    example: "",
};

pub const WRAPPERS: &[Wrapper] = &[
    Wrapper {
        names: "command builtin nohup setsid busybox toybox noglob nocorrect chronic unbuffer cross-env shx php torsocks corepack",
        example: "nohup COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "env",
        options: "-u= -C= -S= -P= --unset= --chdir= --split-string=",
        folder: "-C --chdir",
        code: "-S --split-string",
        example: "env -u CI LC_ALL=C COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "rtk",
        verbs: "proxy err test summary",
        example: "rtk proxy COMMAND",
        ..PLAIN
    },
    Wrapper { names: "rtk", example: "rtk COMMAND", ..PLAIN },
    Wrapper { names: "exec", options: "-a=", example: "exec -a job COMMAND", ..PLAIN },
    Wrapper {
        names: "time",
        options: "-f= -o= --format= --output=",
        example: "/usr/bin/time -f %e COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "timeout",
        options: "-k= -s= --kill-after= --signal=",
        leading: 1,
        example: "timeout --sig KILL 5 COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "nice ionice",
        options: "-n= -c= --adjustment=",
        example: "nice -n 5 COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "stdbuf strace ltrace",
        options: "-i= -o= -e= -s= -p=",
        example: "stdbuf -o L COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "caffeinate arch xvfb-run fakeroot unshare systemd-run",
        options: "-t= -w= -s=",
        example: "caffeinate -i COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "sshpass proxychains proxychains4",
        options: "-p= -f=",
        example: "sshpass -p pw COMMAND",
        ..PLAIN
    },
    Wrapper { names: "taskset chrt chroot", leading: 1, example: "taskset -c 0 COMMAND", ..PLAIN },
    Wrapper {
        names: "flock script",
        options: "-w= -E= -c= --command=",
        leading: 1,
        code: "-c --command",
        example: "flock /tmp/lock -c 'COMMAND'",
        ..PLAIN
    },
    Wrapper {
        names: "watch",
        options: "-n= --interval=",
        kind: Kind::JoinsWords,
        example: "watch -n 5 'COMMAND'",
        ..PLAIN
    },
    Wrapper {
        names: "concurrently hyperfine",
        options: "-n= -c= -w= -r= --names= --warmup= --runs= --prepare= --export-json= --export-markdown=",
        kind: Kind::EachWord,
        example: "concurrently 'npm test' 'COMMAND'",
        ..PLAIN
    },
    Wrapper {
        names: "sudo doas pkexec run0 sudoedit",
        options: "-u= -g= -p= -C= -D= -h= --user= --group= --chdir=",
        folder: "-D --chdir",
        kind: Kind::Escalates,
        example: "sudo -u root COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "su runuser",
        options: "-c= -s= --command= --shell=",
        leading: 1,
        code: "-c --command",
        kind: Kind::Escalates,
        example: "su root -c 'COMMAND'",
        ..PLAIN
    },
    Wrapper {
        names: "npx bunx pnpx uvx",
        options: "-p= -c= --package= --call= --from= --with= --python=",
        code: "-c --call",
        example: "npx -y -c 'COMMAND'",
        ..PLAIN
    },
    Wrapper {
        names: "uv poetry pipenv pdm hatch rye pipx pixi",
        verbs: "run",
        options: "-p= -C= -w= --python= --with= --with-requirements= --project= --directory= --package= --extra= --group= --env-file= --spec=",
        folder: "-C --directory",
        example: "uv run --with rich COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "conda mamba micromamba",
        verbs: "run",
        options: "-n= -p= --name= --prefix=",
        example: "conda run -n dev COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "bundle asdf rbenv pyenv fnm volta",
        verbs: "exec run",
        example: "bundle exec COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "direnv rustup",
        verbs: "exec run",
        leading: 1,
        example: "direnv exec . COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "mise op doppler infisical aws-vault chamber devbox railway",
        verbs: "exec x run",
        options: "--command= --env-file=",
        code: "--command",
        kind: Kind::NeedsDashes,
        example: "mise exec node@22 -- COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "nix-shell",
        options: "-p= --run= --command=",
        leading: 1,
        code: "--run --command",
        example: "nix-shell -p jq --run 'COMMAND'",
        ..PLAIN
    },
    Wrapper {
        names: "dotenv dotenvx",
        verbs: "run",
        options: "-f= --file=",
        kind: Kind::LoadsSecrets,
        example: "dotenvx run -- COMMAND",
        ..PLAIN
    },
    Wrapper {
        names: "dotenv dotenv-cli env-cmd",
        options: "-e= -f= -c= -v=",
        kind: Kind::LoadsSecrets,
        example: "dotenv -e .env -- COMMAND",
        ..PLAIN
    },
];

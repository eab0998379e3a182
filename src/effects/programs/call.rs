//! One run of a program, and the name by which the program is known.

/// One run of a program.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Lower case, without folder or version.
    pub name: &'a str,
    pub words: &'a [&'a str],
    /// `None` if it is the terminal.
    pub stdin: Option<&'a str>,
}

/// `/usr/bin/python3.12`, `rimraf@5` and `mkfs.ext4` are `python`, `rimraf` and `mkfs`.
pub fn program_name(program: &str) -> String {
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

/// The last component of a path.
pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

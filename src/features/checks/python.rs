//! Making Python import a worktree's code.
//!
//! An editable install ties a virtual environment to the checkout in which it was made. In a
//! worktree, the tests would then pass or fail for that checkout's code.

use std::path::{Path, PathBuf};

use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of, name_of};
use crate::world::{World, paths};

const PYTHONPATH: &str = "PYTHONPATH";
const ENVIRONMENT_FOLDERS: [&str; 2] = [".venv", "venv"];
const MAX_POINTER_BYTES: u64 = 1 << 20;

/// The variables with which Python, run in `checkout`, finds the project's environment and
/// imports that checkout's code.
pub fn python_variables(world: &World, checkout: &Path) -> Vec<(&'static str, String)> {
    let mut variables = Vec::new();
    let environments = project_environments(world, checkout);
    let is_one_active = world.env.get("VIRTUAL_ENV").is_some();
    if !is_one_active && let Some(environment) = environments.first() {
        let inherited = world.env.get("PATH").unwrap_or_default();
        variables.push(("PATH", format!("{}/bin:{inherited}", environment.display())));
    }

    let inherited = world.env.get(PYTHONPATH);
    let mut sources: Vec<PathBuf> = inherited.into_iter().flat_map(std::env::split_paths).collect();
    for prefix in environments.into_iter().chain(other_prefixes(world)) {
        sources.extend(editable_folders(&prefix));
    }
    let mut entries: Vec<String> = Vec::new();
    for folder in sources.iter().filter_map(|source| counterpart(world, source, checkout)) {
        let folder = folder.display().to_string();
        if !entries.contains(&folder) {
            entries.push(folder);
        }
    }
    if !entries.is_empty() {
        // Python looks here before it looks at anything that is installed.
        entries.extend(inherited.map(str::to_owned));
        variables.push((PYTHONPATH, entries.join(":")));
    }
    variables
}

/// The virtual environments at the top of the checkouts, the nearest first.
fn project_environments(world: &World, checkout: &Path) -> Vec<PathBuf> {
    let roots = [checkout, world.root(), world.main_checkout()];
    let folders =
        roots.into_iter().flat_map(|root| ENVIRONMENT_FOLDERS.map(|name| root.join(name)));
    folders.filter(|folder| folder.join("pyvenv.cfg").is_file()).collect()
}

/// The other places where the Python that a check starts may have its packages.
fn other_prefixes(world: &World) -> Vec<PathBuf> {
    let env = &world.env;
    let mut prefixes = vec![env.folder("PYTHONUSERBASE", ".local")];
    prefixes.extend(["VIRTUAL_ENV", "CONDA_PREFIX"].iter().filter_map(|name| env.absolute(name)));
    for program in ["python", "python3", "pytest"].iter().filter_map(|it| env.find_program(it)) {
        prefixes.push(folder_of(folder_of(&program)).to_owned());
    }
    prefixes
}

/// The folders from which the editable installs below a prefix are imported.
fn editable_folders(prefix: &Path) -> Vec<PathBuf> {
    let versions = files::entries(&prefix.join("lib"));
    let versions = versions.filter(|folder| name_of(folder).starts_with("python"));
    let mut folders = Vec::new();
    for file in versions.flat_map(|version| files::entries(&version.join("site-packages"))) {
        let name = name_of(&file);
        let text = || files::read_text(&file, MAX_POINTER_BYTES).logged().unwrap_or_default();
        if name.ends_with(".pth") {
            folders.extend(text().lines().map(|line| PathBuf::from(line.trim())));
        } else if name.contains("editable") && name.ends_with(".py") {
            // A finder names each package or module itself, as a string.
            let text = text();
            let packages = text.split(['\'', '"']).map(Path::new);
            folders.extend(packages.map(|package| folder_of(package).to_owned()));
        }
    }
    folders
}

/// Where `checkout` has what another checkout of the repository has at `path`.
fn counterpart(world: &World, path: &Path, checkout: &Path) -> Option<PathBuf> {
    if !path.is_absolute() {
        return None;
    }
    let path = paths::real(path);
    let holders = world.repo.as_ref()?.checkouts().filter(|root| path.starts_with(root));
    let holder = holders.max_by_key(|root| root.as_os_str().len())?;
    if holder == checkout {
        return None;
    }
    Some(checkout.iter().chain(path.strip_prefix(holder).ok()?).collect())
}

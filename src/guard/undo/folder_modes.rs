//! The permissions of folders that keep other users out, which a restored folder must not lose.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::LazyLock;

use nix::sys::stat::{Mode, umask};

/// The bits that let other users list or enter a folder.
const OPEN_TO_OTHERS: u32 = 0o055;
const OWNER: u32 = 0o700;
const ANYONE: u32 = 0o777;

/// The permissions that a new folder gets.
static USUAL: LazyLock<u32> = LazyLock::new(|| {
    // The mask can be read only by setting it. For that moment, it gives nothing away.
    let mask = umask(Mode::S_IRWXG | Mode::S_IRWXO);
    umask(mask);
    #[allow(clippy::useless_conversion, reason = "a mode has 16 bits on macOS")]
    let mask = u32::from(mask.bits());
    ANYONE & !mask
});

/// Whether a folder with this mode keeps out someone whom a new folder would let in.
pub(super) fn is_private(mode: u32) -> bool {
    // Most folders are open, and need no look at the mask.
    is_more_open(ANYONE, mode) && is_more_open(*USUAL, mode)
}

/// Whether the first mode lets in someone whom the second keeps out.
pub(super) fn is_more_open(mode: u32, other: u32) -> bool {
    mode & !other & OPEN_TO_OTHERS != 0
}

/// Makes a folder and those above it that are missing. None is at any moment more open than the
/// mode that `mode_of` remembers for it.
pub(super) fn make_folders(
    folder: &Path,
    mode_of: &dyn Fn(&Path) -> Option<u32>,
) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|above| !above.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        DirBuilder::new().recursive(true).mode(while_filled(mode_of(folder))).create(folder)?;
    }
    Ok(())
}

/// The mode of a folder while files are put back into it.
pub(super) fn while_filled(mode: Option<u32>) -> u32 {
    mode.unwrap_or(ANYONE) | OWNER
}

//! Processes as macOS describes them through `libproc`.
//!
//! The crates that wrap these calls need bindgen or load system frameworks at every start.

#![expect(unsafe_code, reason = "the system offers these facts only through C")]

use std::mem::MaybeUninit;

use nix::libc::{self, c_int};

use super::description::Description;

/// Processes may start between counting them and listing them.
const SPARE_IDS: usize = 256;
/// The system's limit for a command line with its environment.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// `None` if there is no such process.
pub(super) fn describe(id: u32) -> Option<Description> {
    // SAFETY: this is the structure of this flavor.
    let summary: libc::proc_bsdshortinfo = unsafe { info(id, libc::PROC_PIDT_SHORTBSDINFO) }?;
    // Only a process of the same user tells when it started. The chain goes on through others.
    // SAFETY: this is the structure of this flavor.
    let details: Option<libc::proc_bsdinfo> = unsafe { info(id, libc::PROC_PIDTBSDINFO) };
    let started = details.map(|it| format!("{}{:06}", it.pbi_start_tvsec, it.pbi_start_tvusec));
    let name = summary.pbsi_comm.map(i8::cast_unsigned);
    let name = name.split(|byte| *byte == 0).next()?;
    Some(Description {
        id,
        parent: summary.pbsi_ppid,
        started: started.unwrap_or_default(),
        name: String::from_utf8_lossy(name).into_owned(),
    })
}

/// The words with which a process was started.
pub(super) fn arguments(id: u32) -> Option<Vec<Vec<u8>>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, id.cast_signed()];
    let mut bytes = vec![0_u8; MAX_ARGUMENT_BYTES];
    let mut size = bytes.len();
    let buffer = bytes.as_mut_ptr().cast();
    // SAFETY: the name has three parts, and the call writes at most `size` bytes.
    if unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer, &mut size, std::ptr::null_mut(), 0) }
        != 0
    {
        return None;
    }
    // Their number comes first, then the program's path and some padding.
    let (count, rest) = bytes.get(..size)?.split_first_chunk()?;
    let words = rest.split(|byte| *byte == 0).skip(1).skip_while(|word| word.is_empty());
    Some(words.take(u32::from_ne_bytes(*count) as usize).map(Vec::from).collect())
}

/// The id of every process.
pub(super) fn all_ids() -> Vec<u32> {
    // SAFETY: without a buffer, the call only counts.
    let estimate = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    let mut ids = vec![0_u32; usize::try_from(estimate).unwrap_or(0) + SPARE_IDS];
    let bytes = size_of_val(ids.as_slice()) as c_int;
    // SAFETY: the call writes at most `bytes` bytes of 32-bit ids.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), bytes) };
    ids.truncate(usize::try_from(count).unwrap_or(0));
    ids
}

/// All processes share one set of ids.
pub(super) fn namespace() -> String {
    String::new()
}

/// # Safety
/// `T` must be the structure that the system fills for `flavor`.
unsafe fn info<T>(id: u32, flavor: c_int) -> Option<T> {
    let mut info = MaybeUninit::<T>::zeroed();
    let bytes = size_of::<T>() as c_int;
    // SAFETY: the call writes at most `bytes` bytes, and the value is read only if it wrote all.
    unsafe {
        let written =
            libc::proc_pidinfo(id.cast_signed(), flavor, 0, info.as_mut_ptr().cast(), bytes);
        if written == bytes { Some(info.assume_init()) } else { None }
    }
}

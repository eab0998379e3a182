//! What harness has stored: journals, records, undo's last scan, and what lies under `specs/`.

use std::fs;

use harness::base::id::FeatureName;
use harness::base::record::Record;
use harness::config::UndoLimits;
use harness::features::contract::validate;
use harness::features::{Feature, Folder, JournalEntry, audit, waves};
use harness::guard::undo::change::Occurrence;
use harness::guard::undo::checkout::Checkout;
use harness::guard::undo::scan::Scope;
use harness::guard::{consent, fence, log};
use harness::install::Installation;
use harness::sessions::{self, desk, inbox};
use harness::teams::{Lane, ledger};

use crate::Reader;
use crate::scratch::Home;

pub const READERS: &[Reader] = &[
    Reader { name: "journal", read: journal },
    Reader { name: "record", read: record },
    Reader { name: "artifact", read: artifact },
    Reader { name: "specs", read: specs },
    Reader { name: "scan", read: scan },
];

/// The files of undo's last scan, in the order in which an input has them.
const SCAN_FILES: [&str; 3] = ["scan-recent", "scan-table", "scan-commit-none"];
const SCAN_SEPARATOR: &str = "\n----\n";

/// A feature is the same whether it is folded at once or from a view that was saved halfway.
fn journal(text: &str) {
    let entries: Vec<JournalEntry> =
        text.lines().filter_map(|line| JournalEntry::from_line(line.as_bytes()).ok()).collect();
    let (earlier, later) = entries.split_at(entries.len() / 2);
    let mut feature = Feature::named(&FeatureName::new("shop"));
    for entry in earlier {
        feature.follow(entry);
    }
    let mut resumed: Feature = serde_json::from_str(&view_of(&feature)).unwrap();
    for entry in later {
        feature.follow(entry);
        resumed.follow(entry);
    }
    assert_eq!(view_of(&feature), view_of(&resumed));
    feature.state();
    feature.ready();
    waves(feature.tasks());
}

fn view_of(feature: &Feature) -> String {
    serde_json::to_string(feature).unwrap()
}

fn record(text: &str) {
    round_trip::<JournalEntry>(text);
    round_trip::<Occurrence>(text);
    round_trip::<consent::Request>(text);
    round_trip::<fence::Ticket>(text);
    round_trip::<log::LoggedCall>(text);
    round_trip::<Installation>(text);
    round_trip::<sessions::Card>(text);
    round_trip::<sessions::Lease>(text);
    round_trip::<sessions::Request>(text);
    round_trip::<inbox::Message>(text);
    round_trip::<desk::Dialog>(text);
    round_trip::<desk::Pin>(text);
    round_trip::<Lane>(text);
    round_trip::<ledger::LedgerEntry>(text);
}

/// What can be read can be written as one line, which reads the same.
fn round_trip<R: Record>(text: &str) {
    let Ok(record) = R::from_line(text.as_bytes()) else { return };
    let line = record.to_line().unwrap();
    assert_eq!(line.iter().filter(|byte| **byte == b'\n').count(), 1);
    assert_eq!(R::from_line(&line).unwrap().to_line().unwrap(), line);
}

fn artifact(text: &str) {
    let _ = validate::manifest(text);
    let _ = validate::message(text, None, None);
    let _ = validate::events(text, None, 3);
}

/// The text is some files of a feature's record, which may have come from anyone.
fn specs(text: &str) {
    let home = Home::new("specs");
    home.write_files(text);
    let folder = Folder { root: &home.project(), name: "shop" };
    audit::check(&folder, 3);
    let _ = audit::trace(&folder);
    let _ = audit::receipts_in_words(&folder);
}

/// Whatever the last scan is said to be, the next ones end, and leave the checkout as it is.
fn scan(text: &str) {
    let (checkout, limits) = scanned_checkout();
    for (name, content) in SCAN_FILES.iter().zip(text.split(SCAN_SEPARATOR)) {
        fs::write(checkout.folder.join(name), content).unwrap();
    }
    let _ = checkout.unsaved();
    let named = [checkout.root.join("src")];
    for scope in [Scope::Paths(&named), Scope::Routine(&named), Scope::Everything] {
        let _ = checkout.scan(scope, limits);
    }
    assert_eq!(fs::read(checkout.root.join("README.md")).unwrap(), b"# App\n");
}

/// An input for `scan`, with the rows of a real one in each of its files.
pub fn scan_seed() -> String {
    let (checkout, _) = scanned_checkout();
    let recent = fs::read_to_string(checkout.folder.join(SCAN_FILES[0])).unwrap();
    let (_, rows) = recent.split_once('\n').unwrap();
    let commit = format!("100644 blob {}\tREADME.md\0", "1".repeat(40));
    // A table is searched by halves only once it has some length.
    format!("scan\n{}", [recent.as_str(), &rows.repeat(8), &commit].join(SCAN_SEPARATOR))
}

fn scanned_checkout() -> (Checkout, UndoLimits) {
    let home = Home::furnished("scan");
    fs::create_dir(home.project().join("empty")).unwrap();
    std::os::unix::fs::symlink("README.md", home.project().join("link")).unwrap();
    let guard = home.guard();
    let checkout = Checkout::at(&home.project(), &guard.world.env).unwrap();
    let _lock = checkout.lock().unwrap();
    checkout.scan(Scope::Everything, guard.config.undo).unwrap();
    (checkout, guard.config.undo)
}

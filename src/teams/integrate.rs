//! Landing one task.
//!
//! All is tried in the staging worktree, so trunk changes only by one last fast-forward.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::git::some_of;
use super::lane::{Lane, LastLanding};
use super::ledger::{Integration, TeamEvent};
use super::rebase::Rebased;
use super::staging::{Candidate, fast_forward};
use super::team::Team;
use crate::base::diagnostics::Logged;
use crate::base::id::ObjectId;
use crate::base::text::one_line;
use crate::base::threads::side_by_side;
use crate::features::CommitMessage;
use crate::world::Repo;

/// What stands before the number in the message of a landing's commit.
const SEQUENCE_FIELD: &str = " seq=";
const MAX_FAILURE_BYTES: usize = 1200;

/// A check gives the reasons for which a candidate fails the project's checks.
type Check<'a> = &'a mut dyn FnMut(&Candidate) -> Result<Vec<String>>;

/// A landing is how the attempt to land a task ended.
pub enum Landing {
    /// It is on trunk, where it changed these files.
    Landed(Vec<PathBuf>),
    /// It conflicts with trunk in these files.
    Conflict(Vec<PathBuf>),
    /// It failed the gate for these reasons.
    Refused(Vec<String>),
}

impl Team<'_> {
    /// Lands a lane, and writes in the ledger how that went.
    ///
    /// An error means that trunk cannot take it now, through no fault of the task's.
    pub fn integrate(&self, name: &str) -> Result<Landing> {
        self.integrate_checked_by(name, &mut |candidate| self.failures_of_checks(name, candidate))
    }

    /// As `integrate`, for a lead that runs the checks itself.
    pub(super) fn integrate_checked_by(&self, name: &str, check: Check) -> Result<Landing> {
        let mut lane = self.lane(name)?;
        let mut record = Integration {
            task_branch: lane.branch(),
            trunk_branch: lane.trunk_branch.clone(),
            ..Integration::default()
        };
        let landing = self.land(&mut lane, &mut record, check);
        record.failures = match &landing {
            Ok(Landing::Landed(_)) => Vec::new(),
            Ok(Landing::Conflict(files)) => {
                vec![format!("it conflicts with {} in {}", lane.trunk_branch, some_of(files))]
            }
            Ok(Landing::Refused(failures)) => {
                failures.iter().map(|failure| one_line(failure, MAX_FAILURE_BYTES)).collect()
            }
            Err(error) => vec![one_line(&format!("{error:#}"), MAX_FAILURE_BYTES)],
        };
        self.ledger.log(TeamEvent::Integration(record));
        landing
    }

    fn land(&self, lane: &mut Lane, record: &mut Integration, check: Check) -> Result<Landing> {
        let trunk = self.trunk_of(lane)?;
        let (uncommitted, rebased) =
            side_by_side(|| lane.uncommitted(), || self.rebase(&trunk, lane));
        let uncommitted = some_of(&uncommitted?);
        ensure!(uncommitted.is_empty(), "its worktree has uncommitted work: {uncommitted}");
        let (lane_tip, candidate) = match rebased? {
            Rebased::NothingNew(files) => return Ok(Landing::Landed(files)),
            Rebased::Conflict(files) => return Ok(Landing::Conflict(files)),
            Rebased::Ready { lane_tip, candidate, used_rerere } => {
                record.rerere_resolved = used_rerere;
                (lane_tip, candidate)
            }
        };
        let mut failures = self.premerge(&candidate)?;
        failures.extend(check(&candidate)?);
        if !failures.is_empty() {
            return Ok(Landing::Refused(failures));
        }

        let sequence = self.last_sequence(&trunk).saturating_add(1);
        let summary = format!("integrate {}{SEQUENCE_FIELD}{sequence}", lane.branch());
        let details = "This joins the commits of one task to the rest.";
        let message = self.message(&CommitMessage::chore("task", &summary, details))?;
        let commit = self.merge_commit(&trunk, &candidate, &message)?;
        lane.landing = Some(LastLanding { tip: lane_tip, commit: commit.clone() });
        self.save(lane)?;
        // The checks took time, in which the person may have switched branch.
        fast_forward(&self.trunk_of(lane)?, &commit)?;
        self.sequence.set(Some(sequence));
        record.sequence = Some(sequence);
        record.commit_sha = Some(commit);
        Ok(Landing::Landed(candidate.files))
    }

    fn trunk_of(&self, lane: &Lane) -> Result<Repo> {
        let Lane { trunk, trunk_branch, .. } = lane;
        self.own_checkout(trunk)
            .filter(|checkout| checkout.branch().as_ref() == Some(trunk_branch))
            .with_context(|| format!("{} is no longer on {trunk_branch}", trunk.display()))
    }

    /// Makes the commit that joins the candidate to trunk. No branch has it yet.
    fn merge_commit(&self, trunk: &Repo, candidate: &Candidate, message: &str) -> Result<ObjectId> {
        let signs = *self.signs_commits.get_or_init(|| {
            let setting = trunk.git(["config", "--bool", "commit.gpgSign"]).answer_line();
            setting.logged().flatten().as_deref() == Some("true")
        });
        let tree = format!("{}^{{tree}}", candidate.tip);
        let commit = trunk
            .git(["commit-tree", &tree, "-m", message])
            .args(["-p", &candidate.head, "-p", &candidate.tip])
            .args(signs.then_some("-S"));
        Ok(ObjectId::new(commit.line()?))
    }

    fn last_sequence(&self, trunk: &Repo) -> u64 {
        // A lead may have been ended between a landing and its entry in the ledger.
        let known = self.sequence.get();
        known.or_else(|| self.ledger.last_sequence().max(sequence_of_head(trunk))).unwrap_or(0)
    }
}

fn sequence_of_head(trunk: &Repo) -> Option<u64> {
    let message = trunk.git(["log", "-1", "--format=%B"]).line().logged()?;
    let (_, rest) = message.rsplit_once(SEQUENCE_FIELD)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

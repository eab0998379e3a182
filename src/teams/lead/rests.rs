//! The hosts that have met a usage limit, and until when each is left alone.

use crate::base::time::MINUTE;
use crate::hosts::Host;
use crate::hosts::usage_limit::UsageLimit;

/// Where a host names no time, the rests double from the first up to the longest.
const FIRST_REST: u64 = 5;
const LONGEST_REST: u64 = 15 * MINUTE;

/// The rests are those of the hosts that have done no work since their last limit.
#[derive(Default)]
pub struct Rests(Vec<Rest>);

/// A rest is the time for which a host gets no worker.
#[derive(Clone, Copy)]
pub struct Rest {
    pub host: &'static Host,
    /// When it first refused.
    pub since: u64,
    pub until: u64,
}

impl Rests {
    /// The rest that a host is in at the time `now`.
    pub fn of(&self, host: &Host, now: u64) -> Option<Rest> {
        self.0.iter().copied().find(|rest| rest.host == host && now < rest.until)
    }

    /// A host has refused. Gives the time until which it rests.
    pub fn begin(&mut self, host: &'static Host, limit: UsageLimit, now: u64) -> u64 {
        let earlier = self.0.extract_if(.., |rest| rest.host == host).next();
        let since = earlier.map_or(now, |rest| rest.since);
        let until = match earlier {
            // Workers that ran side by side meet the same limit.
            Some(rest) if now < rest.until => rest.until,
            _ => now + now.saturating_sub(since).clamp(FIRST_REST, LONGEST_REST),
        };
        let until = limit.lifts_at.unwrap_or(until);
        self.0.push(Rest { host, since, until });
        until
    }

    /// A host has done a job, so a limit that it has rested from is over.
    pub fn forget(&mut self, host: &Host, now: u64) {
        self.0.retain(|rest| rest.host != host || now < rest.until);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::DEFAULT as HOST;

    const UNTIMED: UsageLimit = UsageLimit { lifts_at: None };

    #[test]
    fn rests_double_up_to_a_limit_and_start_again_after_a_job() {
        let mut rests = Rests::default();
        let mut now = 0;
        let mut lengths = Vec::new();
        for _ in 0..11 {
            let until = rests.begin(HOST, UNTIMED, now);
            assert_eq!(rests.begin(HOST, UNTIMED, now + 1), until);
            lengths.push(until - now);
            now = until;
        }
        assert_eq!(lengths, [5, 5, 10, 20, 40, 80, 160, 320, 640, 900, 900]);
        rests.forget(HOST, now);
        assert_eq!(rests.begin(HOST, UNTIMED, now), now + 5);
    }

    #[test]
    fn a_named_time_holds_whatever_other_workers_say() {
        let mut rests = Rests::default();
        rests.begin(HOST, UsageLimit { lifts_at: Some(7000) }, 0);
        rests.begin(HOST, UNTIMED, 1);
        rests.forget(HOST, 2);
        assert!(rests.of(HOST, 6999).is_some() && rests.of(HOST, 7000).is_none());
    }
}

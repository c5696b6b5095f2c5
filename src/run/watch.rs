//! Notices when going on with a route is pointless.

use std::cell::Cell;

use tokio_util::sync::CancellationToken;

use crate::journal::Failure;
use crate::protocol::Cause;

/// Trials in a row that stop a route: by a cause that never clears, and by any cause.
const STRIKES: (u32, u32) = (3, 50);

pub struct Watch {
    pub stopped: CancellationToken,
    /// Cancelled by the first answer.
    pub proved: CancellationToken,
    /// The last failure, how many in a row were like it, and how many in a row there were.
    streak: Cell<(Option<Failure>, u32, u32)>,
}

impl Watch {
    pub fn new(run_stop: &CancellationToken) -> Self {
        Self { stopped: run_stop.child_token(), proved: CancellationToken::new(), streak: Cell::default() }
    }

    /// Takes how a step ended, and says whether the route should stop.
    pub fn should_stop(&self, failure: Option<Failure>) -> bool {
        let (last, alike, any) = self.streak.take();
        let Some(failure) = failure else {
            self.proved.cancel();
            return false;
        };
        let (alike, any) = (if last == Some(failure) { alike + 1 } else { 1 }, any + 1);
        self.streak.set((Some(failure), alike, any));
        let never_clears = matches!(
            failure,
            Failure::Fault(Cause::BadKey | Cause::UnknownModel | Cause::QuotaSpent | Cause::Unreachable)
        );
        (never_clears && alike >= STRIKES.0) || any >= STRIKES.1
    }
}

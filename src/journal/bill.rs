//! What attempts cost, and how much of that is known.

use std::iter::Sum;
use std::ops::Add;

use jiff::tz::Offset;

use super::{Attempt, Failure};
use crate::money::Usd;
use crate::protocol::Cause;
use crate::route::Route;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bill {
    pub known: Usd,
    /// Some reply was billed at an amount that is not known.
    pub partial: bool,
    /// The worst case of requests whose cost no reply confirmed.
    pub unconfirmed: Usd,
    /// By how much `known` has fallen because a price was lowered after the requests were sent.
    pub lowered: Usd,
}

impl Bill {
    /// Unknown is never 0.
    pub fn cost(self) -> Option<Usd> {
        (!self.partial).then_some(self.known)
    }

    pub fn against_budget(self) -> Usd {
        self.known + self.unconfirmed + self.lowered
    }
}

impl Add for Bill {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            known: self.known + other.known,
            partial: self.partial || other.partial,
            unconfirmed: self.unconfirmed + other.unconfirmed,
            lowered: self.lowered + other.lowered,
        }
    }
}

impl Sum for Bill {
    fn sum<I: Iterator<Item = Self>>(bills: I) -> Self {
        bills.fold(Self::default(), Add::add)
    }
}

impl Attempt {
    /// Tokens × the price of the day on which the request was sent.
    pub fn priced(&self, route: &Route) -> Option<Usd> {
        if route.baseline.is_some() {
            return Some(Usd::ZERO);
        }
        route.cost_in(self.tier, Offset::UTC.to_datetime(self.at).date(), self.usage)
    }

    pub fn bill(&self, priced: Option<Usd>, reserved: Usd) -> Bill {
        use Cause::{
            CutOffBody, EmptyBody, EndlessBody, ErrorInBody, HtmlBody, Network, Timeout, UnreadableBody,
        };
        if let Some(known) = self.reported_usd.or(priced) {
            let when_sent = self.reported_usd.or(self.priced_usd).map_or(known, |then| then.max(known));
            return Bill { known, lowered: when_sent - known, ..Bill::default() };
        }
        // The model may have worked, and been paid, for a reply that never came whole.
        let maybe_billed = |cause| {
            matches!(
                cause,
                Network
                    | Timeout
                    | ErrorInBody
                    | CutOffBody
                    | EmptyBody
                    | HtmlBody
                    | EndlessBody
                    | UnreadableBody
            ) || (cause == Cause::Aborted && self.status.is_some())
                || Failure::Fault(cause).is_of_own_code()
        };
        let billed = self.reply.is_some() || self.usage.is_some();
        let unconfirmed = billed || self.fault.as_ref().is_some_and(|fault| maybe_billed(fault.cause));
        let unconfirmed = if unconfirmed { reserved } else { Usd::ZERO };
        Bill { partial: billed, unconfirmed, ..Bill::default() }
    }
}

//! Who served a route, for `run.json`.

use std::collections::BTreeSet;

use crate::journal::{Attempt, RouteInfo};

/// The names that a route's replies came under.
#[derive(Default)]
pub struct Seen {
    models: BTreeSet<String>,
    upstreams: BTreeSet<String>,
    servers: BTreeSet<String>,
}

impl Seen {
    pub fn note(&mut self, attempt: &Attempt) {
        let Some(reply) = &attempt.reply else { return };
        let Seen { models, upstreams, servers } = self;
        for (names, name) in
            [(models, &reply.model), (upstreams, &reply.upstream), (servers, &attempt.server)]
        {
            // A server that names each reply anew must not fill run.json.
            if let Some(name) = name.as_ref().filter(|name| names.len() < 20 && !names.contains(*name)) {
                names.insert(name.clone());
            }
        }
    }

    pub fn add_to(self, info: &mut RouteInfo) {
        info.served_models.extend(self.models);
        info.served_upstreams.extend(self.upstreams);
        info.servers.extend(self.servers);
    }
}

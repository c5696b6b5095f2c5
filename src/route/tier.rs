//! What a route costs in each tier of service.

use jiff::civil::Date;

use super::{Route, catalogue};
use crate::money::{Price, Prices, ServiceTier, Usage, Usd};
use crate::protocol::{Protocol, Provider};

impl Route {
    /// The price of the tier that the route asks for.
    pub fn price_on(&self, day: Date) -> Option<Price> {
        self.price_in(self.sent.service_tier, day)
    }

    pub fn price_in(&self, tier: Option<ServiceTier>, day: Date) -> Option<Price> {
        self.rates(tier, day, self.writes_to_cache())
    }

    /// Without `usage`, only a free route's cost is known.
    pub fn cost_in(&self, tier: Option<ServiceTier>, day: Date, usage: Option<Usage>) -> Option<Usd> {
        // Telling the provider means parsing the address, which is too slow to do for every trial.
        let writes = usage.is_some_and(|usage| usage.cache_write > 0) && self.writes_to_cache();
        let price = self.rates(tier, day, writes)?;
        Some(price.cost(&usage.or_else(|| (price.worst_cost(1, 1) == Usd::ZERO).then(Usage::default))?))
    }

    /// A task asks Anthropic to write to its cache, whether or not `price` says what that costs.
    fn writes_to_cache(&self) -> bool {
        self.sent.provider() == Provider::Anthropic || self.sent.marks_claudes_cache()
    }

    /// `price` is the standard tier's, or that of the tier which `extra_body` asks for.
    fn rates(&self, tier: Option<ServiceTier>, day: Date, writes: bool) -> Option<Price> {
        let price = self.billed.price.on(day)?;
        let listed = self.listed_tier();
        let (part, whole) = match tier.filter(|&tier| tier != listed) {
            Some(tier) => (self.percent(tier)?, self.percent(listed)?),
            None => (1, 1),
        };
        let usual_write = if writes { price.input.scaled(5, 4) } else { None };
        let price = Price { cache_write: price.cache_write.or(usual_write), source: None, ..*price };
        Some(self.scale(price, part, whole))
    }

    fn listed_tier(&self) -> ServiceTier {
        self.sent.extra_tier().and_then(ServiceTier::named).unwrap_or(ServiceTier::Standard)
    }

    /// The catalogue's price for this model, in the tier that `extra_body` asks for.
    pub fn listed_price(&self) -> Option<Prices> {
        let part = self.percent(self.listed_tier()).filter(|_| !self.asks_for_unpriced_service())?;
        let Prices(standard) = catalogue::price(self.sent.provider(), &self.sent.model)?;
        Some(Prices(standard.into_iter().map(|price| self.scale(price, part, 100)).collect()))
    }

    pub fn asks_for_unpriced_service(&self) -> bool {
        let is_faster = self.sent.extra_body.get("speed").is_some_and(|speed| speed != "standard");
        is_faster || self.percent(self.listed_tier()).is_none()
    }

    fn scale(&self, price: Price, part: u64, whole: u64) -> Price {
        let scaled = |usd: Usd| if part == whole { usd } else { usd.scaled(part, whole).unwrap_or(usd) };
        let is_cache_full_price = part < whole && self.bare_model().starts_with("gemini-3.1-pro");
        Price {
            input: scaled(price.input),
            cached_input: price.cached_input.map(|usd| if is_cache_full_price { usd } else { scaled(usd) }),
            cache_write: price.cache_write.map(scaled),
            output: scaled(price.output),
            ..price
        }
    }

    /// The most that so many tokens can cost. Outside a batch, a request may be served as standard
    /// whatever it asks for, and one that leaves the tier to the project may be served with priority.
    pub fn worst_cost_on(&self, day: Date, input: u64, output: u64) -> Option<Usd> {
        // On Azure the deployment's own tier applies unless another is asked for.
        let is_unasked = self.sent.service_tier.is_none() && self.sent.extra_tier().is_none();
        let is_left_open =
            self.sent.extra_tier() == Some("auto") || (is_unasked && self.sent.provider() == Provider::Azure);
        let fallback = is_left_open.then_some(ServiceTier::Priority);
        let fallback = self.sent.service_tier.filter(|&tier| tier == ServiceTier::Batch).or(fallback);
        let prices =
            [self.sent.service_tier, fallback].into_iter().filter_map(|tier| self.price_in(tier, day));
        prices.map(|price| price.worst_cost(input, output)).max()
    }

    /// Of the standard price.
    fn percent(&self, tier: ServiceTier) -> Option<u64> {
        match (tier, self.sent.protocol) {
            (ServiceTier::Standard, _) | (ServiceTier::Priority, Some(Protocol::Anthropic)) => Some(100),
            (ServiceTier::Flex | ServiceTier::Batch, _) => Some(50),
            (ServiceTier::Priority, Some(Protocol::Gemini)) => Some(180),
            (ServiceTier::Priority, _) => Some(200),
            (ServiceTier::Ultrafast, _) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ServiceTier::{Batch, Flex, Priority, Standard, Ultrafast};

    fn route(settings: &str) -> Route {
        toml::from_str(&format!("price = {{ input = 100, cached_input = 10, output = 200 }}\n{settings}"))
            .unwrap()
    }

    #[test]
    fn each_tier_costs_its_share_of_the_listed_price() {
        for (settings, tier, expected) in [
            ("", Batch, Some("50 5 - 100")),
            ("", Priority, Some("200 20 - 400")),
            ("", Ultrafast, None),
            ("protocol = 'gemini'", Priority, Some("180 18 - 360")),
            ("protocol = 'anthropic'", Priority, Some("100 10 - 200")),
            ("provider = 'anthropic'", Batch, Some("50 5 62.5 100")),
            ("provider = 'bedrock'\nprotocol = 'anthropic'", Standard, Some("100 10 125 200")),
            ("model = 'gemini-3.1-pro'", Flex, Some("50 10 - 100")),
            ("model = 'gemini-3.1-pro'", Priority, Some("200 20 - 400")),
            ("extra_body.service_tier = 'FLEX'", Standard, Some("200 20 - 400")),
            ("extra_body.service_tier = 'fast'", Standard, Some("50 5 - 100")),
            ("extra_body.service_tier = 'ultrafast'", Ultrafast, Some("100 10 - 200")),
        ] {
            let shown = route(settings).price_in(Some(tier), Date::ZERO).map(|price| {
                let rates = [Some(price.input), price.cached_input, price.cache_write, Some(price.output)];
                rates.map(|rate| rate.map_or("-".into(), |rate| rate.to_string())).join(" ")
            });
            assert_eq!(shown.as_deref(), expected, "{settings} {tier:?}");
        }
    }

    #[test]
    fn a_write_to_the_cache_costs_more_only_at_anthropic() {
        let usage = Usage { input: 1_000_000, cache_write: 1_000_000, ..Usage::default() };
        for (settings, cost) in [("", 200.0), ("base_url = 'https://api.anthropic.com'", 225.0)] {
            assert_eq!(route(settings).cost_in(None, Date::ZERO, Some(usage)).unwrap().to_f64(), cost);
            assert_eq!(route(settings).cost_in(None, Date::ZERO, None), None);
        }
    }

    #[test]
    fn the_worst_case_is_that_of_the_dearest_tier_that_may_serve_a_request() {
        for (settings, tier, asked, worst) in [
            ("", None, 200.0, 200.0),
            ("", Some(Batch), 100.0, 100.0),
            ("", Some(Flex), 100.0, 200.0),
            ("extra_body.service_tier = 'auto'", None, 200.0, 400.0),
            ("provider = 'azure'", None, 200.0, 400.0),
            ("provider = 'azure'", Some(Standard), 200.0, 200.0),
        ] {
            let mut route = route(settings);
            route.sent.service_tier = tier;
            let costs = [
                route.price_on(Date::ZERO).map(|it| it.output),
                route.worst_cost_on(Date::ZERO, 0, 1_000_000),
            ];
            assert_eq!(costs.map(|cost| cost.unwrap().to_f64()), [asked, worst], "{settings} {tier:?}");
        }
    }
}

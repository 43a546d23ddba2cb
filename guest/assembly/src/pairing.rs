//! How well a supply fits a demand.

use serde::{Deserialize, Serialize};

/// A score, with the demand's keywords that explain it.
#[derive(Serialize, Deserialize)]
pub struct Fit {
    /// The share of the demand's keywords that are matched, to two decimals.
    pub score: f64,
    pub matched: Vec<String>,
    pub missing: Vec<String>,
}

impl Fit {
    pub fn of(needed: &[String], offered: &[String]) -> Self {
        let (matched, missing): (Vec<_>, _) = needed
            .iter()
            .cloned()
            .partition(|keyword| offered.contains(keyword));
        let share = matched.len() as f64 / needed.len().max(1) as f64;
        Self {
            score: (share * 100.0).round() / 100.0,
            matched,
            missing,
        }
    }
}

/// Keywords as they are compared: in lower case, and each once.
pub fn keywords<'a>(given: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut keywords = Vec::new();
    for keyword in given.map(str::to_lowercase) {
        if !keywords.contains(&keyword) {
            keywords.push(keyword);
        }
    }
    keywords
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(needed: &str, offered: &str) -> Fit {
        Fit::of(&keywords(needed.split(' ')), &keywords(offered.split(' ')))
    }

    #[test]
    fn the_score_is_the_share_of_the_demand_that_is_met() {
        let fit = fit("tls dns 取证", "取证 web tls mail");
        assert_eq!(fit.score, 0.67);
        assert_eq!(fit.matched, ["tls", "取证"]);
        assert_eq!(fit.missing, ["dns"]);
    }

    #[test]
    fn case_and_repeats_do_not_count() {
        assert_eq!(fit("TLS tls dns", "Tls").score, 0.5);
    }

    #[test]
    fn part_of_a_keyword_is_no_match() {
        assert_eq!(fit("java", "javascript").score, 0.0);
    }
}

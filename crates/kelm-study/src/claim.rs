//! Statements about two systems, and the rule that judges them.

use metrics::{Comparison, Interval};
use serde::{Deserialize, Serialize};

use crate::measure::Measure;

/// What the data says to a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The whole interval agrees with it.
    Held,
    /// The interval is on the other side, or holds zero and rules out the gain that was reported.
    DidNotHold,
    /// The interval is too wide, or rests on fewer than 30 items.
    CannotBeTold,
}

/// A statement about the difference between two systems.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// In words.
    pub statement: String,
    /// What was compared.
    pub measure: String,
    /// The difference that the paper reports, if it gives one.
    pub reported: Option<f64>,
    /// The difference that was found, unless the items were too few.
    pub found: Option<Comparison>,
    /// The judgement.
    pub verdict: Verdict,
}

/// What a claim says of the first system against the second.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Says {
    /// With the difference that was reported, if any.
    Better(Option<f64>),
    /// Within this margin.
    NoWorse(f64),
    Same(f64),
}

impl Says {
    /// `gain` is positive where the first system is better.
    fn judge(self, gain: Interval) -> Verdict {
        let (holds, fails) = match self {
            Self::Better(reported) => (
                gain.low > 0.0,
                gain.high < 0.0 || reported.is_some_and(|reported| gain.high < reported.abs()),
            ),
            Self::NoWorse(margin) => (gain.low >= -margin && gain.high >= 0.0, gain.high < 0.0),
            Self::Same(margin) => (
                gain.low >= -margin && gain.high <= margin,
                !gain.contains(0.0),
            ),
        };
        match (holds, fails) {
            (true, _) => Verdict::Held,
            (false, true) => Verdict::DidNotHold,
            (false, false) => Verdict::CannotBeTold,
        }
    }

    pub fn claim(
        self,
        statement: impl Into<String>,
        measure: &Measure,
        first: &str,
        second: &str,
    ) -> Claim {
        let found = measure.compare(first, second);
        let gain = found.map(
            |Comparison {
                 difference: gap, ..
             }| match measure.is_lower_better {
                true => Interval {
                    estimate: -gap.estimate,
                    low: -gap.high,
                    high: -gap.low,
                },
                false => gap,
            },
        );
        Claim {
            statement: statement.into(),
            measure: measure.name.clone(),
            reported: match self {
                Self::Better(reported) => reported,
                Self::NoWorse(_) | Self::Same(_) => None,
            },
            found,
            verdict: gain
                .filter(|_| measure.has_enough_items())
                .map_or(Verdict::CannotBeTold, |gain| self.judge(gain)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{CannotBeTold, DidNotHold, Held};
    use super::*;
    use crate::measure::Statistic;

    #[test]
    fn a_verdict_follows_the_interval() {
        for (says, low, high, verdict) in [
            (Says::Better(Some(0.3)), 0.01, 0.1, Held),
            (Says::Better(Some(0.3)), -0.1, 0.1, DidNotHold),
            (Says::Better(Some(0.04)), -0.1, 0.1, CannotBeTold),
            (Says::Better(None), -0.2, -0.1, DidNotHold),
            (Says::NoWorse(0.05), -0.04, 0.2, Held),
            (Says::NoWorse(0.05), -0.04, -0.01, DidNotHold),
            (Says::NoWorse(0.05), -0.1, 0.1, CannotBeTold),
            (Says::Same(0.05), -0.02, 0.04, Held),
            (Says::Same(0.05), 0.01, 0.09, DidNotHold),
        ] {
            assert_eq!(
                says.judge(Interval {
                    estimate: f64::midpoint(low, high),
                    low,
                    high
                }),
                verdict,
                "{says:?} {low} {high}"
            );
        }
    }

    #[test]
    fn a_lower_perplexity_is_a_gain() {
        let measure = Measure::of_values(
            "",
            Statistic::Perplexity,
            [("sure", [-1.0; 30]), ("unsure", [-2.0; 30])],
        );
        assert_eq!(
            Says::Better(None)
                .claim("", &measure, "sure", "unsure")
                .verdict,
            Held
        );
        assert_eq!(
            Says::Better(None)
                .claim("", &measure, "unsure", "sure")
                .verdict,
            DidNotHold
        );
    }
}

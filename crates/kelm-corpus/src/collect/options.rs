use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Which wiki a [`Collector`](crate::Collector) asks, and how politely.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CollectorOptions {
    /// The address of the wiki's `api.php`. The default is the English Wikipedia's.
    pub api: String,
    /// Your e-mail or web address, sent with every request. Wikimedia requires it.
    pub contact: String,
    /// Levels of subcategories to enter. The default is all, nearest first.
    pub depth: Option<usize>,
    /// Members asked for in one request, up to 500 (the default). Pages come 50 at a time at most.
    pub batch_size: usize,
    /// Seconds from one request to the next. The default, 0.35, stays under 200 requests a minute.
    pub interval: f64,
    /// Seconds that the wiki's database may lag before a request waits. The default is 5.
    pub max_lag: i32,
    /// Further tries after a request is turned away or fails. The default is 5.
    pub retries: u32,
    /// The longest wait before a try, in seconds; a wiki that asks for more gets none. The default is 300.
    pub longest_wait: f64,
}

impl Default for CollectorOptions {
    fn default() -> Self {
        Self {
            api: "https://en.wikipedia.org/w/api.php".into(),
            contact: String::new(),
            depth: None,
            batch_size: 500,
            interval: 0.35,
            max_lag: 5,
            retries: 5,
            longest_wait: 300.0,
        }
    }
}

impl CollectorOptions {
    pub(super) fn check(&self) -> Result<()> {
        let is_duration = |seconds| (0.0..=86_400.0).contains(&seconds);
        let is_printable = self
            .contact
            .bytes()
            .all(|b| b == b' ' || b.is_ascii_graphic());
        let problem = if !is_printable || !self.contact.contains(['@', '.', ':']) {
            "the contact must be your e-mail or web address, in ASCII, so that the wiki's operators can reach you"
        } else if !["http://", "https://"]
            .iter()
            .any(|scheme| self.api.starts_with(scheme))
        {
            "the wiki's address must begin with https:// or http:// and lead to its api.php"
        } else if !(1..=500).contains(&self.batch_size) {
            "the batch size must be from 1 to 500"
        } else if !is_duration(self.interval) || !is_duration(self.longest_wait) {
            "the interval and the longest wait must be from 0 to 86400 seconds"
        } else {
            return Ok(());
        };
        Err(Error::CollectorOption(problem.into()))
    }
}

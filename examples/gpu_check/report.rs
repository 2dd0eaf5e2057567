//! Collects and prints the results.

use std::io::Write;
use std::path::Path;

use kelm_bert::Device;
use serde_json::{Value, json};

use crate::cli::{self, Out, Result};
use crate::seeded::Model;

pub struct Report<'a> {
    out: &'a mut Out,
    as_json: bool,
    model: &'a Model,
    timings: Vec<Value>,
    failures: usize,
}

impl<'a> Report<'a> {
    pub fn new(out: &'a mut Out, as_json: bool, model: &'a Model) -> Self {
        Self {
            out,
            as_json,
            model,
            timings: Vec::new(),
            failures: 0,
        }
    }

    /// Passes if each of `found` is within `limit` of the one in `expected`.
    pub fn check(&mut self, name: &str, expected: &[f64], found: &[f64], limit: f64) -> Result<()> {
        // In this order NaN is the largest, so it fails.
        let gap = expected
            .iter()
            .zip(found)
            .map(|(a, b)| (a - b).abs())
            .max_by(f64::total_cmp)
            .unwrap_or(f64::NAN);
        let passed = expected.len() == found.len() && gap <= limit;
        self.failures += usize::from(!passed);
        let line = format!(
            "{}  {name}: largest gap {gap:.1e}, limit {limit:.0e}",
            if passed { "pass" } else { "FAIL" }
        );
        self.print(
            &line,
            &json!({"check": name, "gap": gap, "limit": limit, "passed": passed}),
        )
    }

    /// Records the time that `task` took on `batches`, each a list of lengths.
    pub fn timing(
        &mut self,
        task: &str,
        name: &str,
        batches: &[Vec<usize>],
        seconds: f64,
    ) -> Result<()> {
        let rate = batches.iter().flatten().sum::<usize>() as f64 / seconds;
        self.timings
            .push(json!({"task": task, "name": name, "batches": batches, "seconds": seconds}));
        self.print(
            &format!("time  {task}, {name}: {rate:.0} pieces a second"),
            &json!({"task": task, "name": name, "pieces_a_second": rate}),
        )
    }

    fn print(&mut self, line: &str, row: &Value) -> Result<()> {
        if self.as_json {
            cli::json_line(self.out, row)?
        } else {
            writeln!(self.out, "{line}")?
        }
        Ok(self.out.flush()?)
    }

    pub fn finish(mut self, file: Option<&Path>) -> Result<()> {
        let Model { device, config, .. } = self.model;
        if let Some(file) = file {
            let record = json!({"format": "kelm-gpu-check", "version": 1, "device": device, "threads": rayon::current_num_threads(), "config": config, "timings": self.timings});
            kelm_io::write_atomic(file, |out| writeln!(out, "{record}"))?;
        }
        anyhow::ensure!(
            self.failures == 0,
            "{} checks failed on {device}",
            self.failures
        );
        let line = match device {
            Device::Cpu => "All checks passed on the processor. No GPU was used, so this says nothing about CUDA.".to_owned(),
            _ => format!("All checks passed on {device}."),
        };
        self.print(&line, &json!({"device": device, "passed": true}))
    }
}

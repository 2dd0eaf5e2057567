//! Every writer is killed at random moments, and runs out of space. What it had stored stays whole.
//!
//! Each test runs its own program again as the writer.

mod writers;

use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use rand::{RngExt, SeedableRng};

const FOLDER: &str = "KELM_TEST_FOLDER";
const FIRST_EDITION: &str = "KELM_TEST_EDITION";
const KILLS: u64 = 12;

/// Stores one edition of some data after another in a folder.
trait Writer {
    fn write(folder: &Path, edition: u64) -> Result<()>;

    /// Opens all that is stored, and fails unless it is whole.
    fn check(folder: &Path) -> Result<()>;
}

fn withstands<W: Writer>(test: &str) -> Result<()> {
    if let (Some(folder), Ok(first)) = (env::var_os(FOLDER), env::var(FIRST_EDITION)) {
        return (first.parse()?..).take(900).try_for_each(|edition| {
            println!("\nedition {edition}");
            W::write(folder.as_ref(), edition)
        });
    }
    // libtorch's threads spin while they wait, so two trainers at once take many times as long.
    static TURN: Mutex<()> = Mutex::new(());
    let (_turn, folder) = (TURN.lock(), tempfile::tempdir()?);
    let (folder, program) = (folder.path(), env::current_exe()?);
    let writer = |limit: &str, first: u64| {
        let mut shell = Command::new("sh");
        // With the signal ignored, a write past the limit fails as one to a full disk does.
        shell.args([
            "-c",
            &format!("trap '' XFSZ; ulimit -f {limit}; exec \"$@\""),
            "sh",
        ]);
        shell.arg(&program).args([test, "--exact", "--nocapture"]);
        shell
            .env(FOLDER, folder)
            .env(FIRST_EDITION, first.to_string());
        shell
    };
    W::write(folder, 0)?;

    let mut random = rand::rngs::StdRng::seed_from_u64(0);
    for round in 1..=KILLS {
        let mut child = writer("unlimited", round * 1000)
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped"))
            .lines()
            .map_while(Result::ok);
        let mut editions =
            lines.filter_map(|line| line.strip_prefix("edition ")?.parse::<u64>().ok());
        editions.next();
        let start = Instant::now();
        let second = editions.next().expect("the writer goes on after a kill");
        std::thread::sleep(start.elapsed().mul_f64(random.random()));
        child.kill()?;
        child.wait()?;
        W::check(folder)?;
        // The very job that was cut off can be done again.
        W::write(folder, editions.last().unwrap_or(second))?;
        W::check(folder)?;
    }

    for blocks in [0, 1, 4, 16] {
        let run = writer(&blocks.to_string(), 1_000_000 + blocks * 1000).output()?;
        let said = String::from_utf8_lossy(&run.stderr);
        assert!(
            !run.status.success() && said.contains("too large") && !said.contains("panicked"),
            "{blocks}: {said}"
        );
        W::check(folder)?;
    }
    W::write(folder, 2_000_000)?;
    W::check(folder)
}

#[test]
fn graph() -> Result<()> {
    withstands::<writers::Graph>("graph")
}

#[test]
fn index() -> Result<()> {
    withstands::<writers::Search>("index")
}

#[test]
fn checkpoint() -> Result<()> {
    withstands::<writers::Training>("checkpoint")
}

#[test]
fn collector() -> Result<()> {
    withstands::<writers::Wiki>("collector")
}

#[test]
fn study() -> Result<()> {
    withstands::<writers::Study>("study")
}

//! Runs cargo-fuzz on one reader after another.

use std::fs;

use crate::process::{self, find_program, root};
use crate::{Result, setup};

/// Fuzzes the readers that `args` name, or all. What breaks one is left in `fuzz/inputs/NAME`.
pub fn run(args: &[String]) -> Result<()> {
    let (chosen, seconds) = match args {
        [names @ .., flag, seconds] if flag == "--seconds" => (names, seconds.parse()?),
        names => (names, 60u32),
    };
    let (setup, inputs) = (setup::run()?, root().join("fuzz/inputs"));
    let folders = fs::read_dir(&inputs)?.flatten();
    let mut known: Vec<String> = folders
        .map(|folder| folder.file_name().to_string_lossy().into_owned())
        .collect();
    known.sort();
    if let Some(unknown) = chosen.iter().find(|name| !known.contains(name)) {
        return Err(format!(
            "there is no reader `{unknown}`; choose from {}",
            known.join(", ")
        )
        .into());
    }
    find_program(&["cargo-fuzz"]).ok_or("cargo-fuzz is missing; run `cargo install cargo-fuzz`")?;
    let fuzz = |verb| {
        let mut cargo = setup.cargo(&[
            "fuzz",
            verb,
            "--sanitizer=none",
            "--codegen-units=16",
            "reader",
        ]);
        // cargo-fuzz replaces the flags of the config file, which hold the run path.
        cargo
            .current_dir(root())
            .env("LD_LIBRARY_PATH", setup.libtorch.join("lib"));
        cargo
    };
    process::run(&mut fuzz("build"))?;
    let mut broken = Vec::new();
    for name in if chosen.is_empty() { &known } else { chosen } {
        let grown = root().join("fuzz/corpus").join(name);
        fs::create_dir_all(&grown)?;
        eprintln!("Fuzzing {name}.");
        let mut run = fuzz("run");
        run.env("KELM_FUZZ", name).args([grown, inputs.join(name)]);
        run.args([
            "--",
            "-timeout=10",
            "-rss_limit_mb=2048",
            "-verbosity=0",
            "-print_final_stats=1",
        ]);
        run.args([
            format!("-max_total_time={seconds}"),
            format!("-artifact_prefix={}/", inputs.join(name).display()),
        ]);
        if process::run(&mut run).is_err() {
            broken.push(name.as_str());
        }
    }
    match broken.is_empty() {
        true => Ok(()),
        false => Err(format!(
            "these readers broke: {}; the tests now hold the inputs",
            broken.join(", ")
        )
        .into()),
    }
}

//! The commands that build and run the workspace.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::process::{AlreadyReported, examples, root, run};
use crate::{Result, python, services, setup};

/// `fill_mask --compare`, on the samples unless the arguments name other documents.
pub fn demo(args: &[String]) -> Result<()> {
    run(&mut setup::run()?.cargo(&["build", "--release", "--example", "fill_mask"]))?;
    let mut example = Command::new(examples()?.join("fill_mask"));
    example.arg("--compare");
    let names = |option: &str| args.iter().any(|arg| arg.split('=').next() == Some(option));
    let is_input =
        |arg: &String| !arg.starts_with('-') && (Path::new(arg).exists() || !arg.contains(' '));
    if args.first().is_some_and(is_input) {
        example.arg("--corpus");
    } else if !names("--corpus") && !names("--graph") {
        example.arg("--corpus").arg(root().join("samples/corpus"));
        if !names("--questions")
            && args.first().is_none_or(|arg| arg.starts_with('-'))
            && !args.iter().any(|arg| arg.contains('['))
        {
            example
                .arg("--questions")
                .arg(root().join("samples/demo-questions.jsonl"));
        }
    }
    let status = example.args(args).status()?;
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(AlreadyReported.into()),
        None => Err(format!("the demo was stopped ({status})").into()),
    }
}

/// Every test, and with `with_services` also those that need a server or a browser.
pub fn test(with_services: bool) -> Result<()> {
    let setup = setup::run()?;
    let test = |args: &[&str]| {
        setup.cargo(
            &[
                &["test", "--release", "--workspace", "--no-fail-fast"],
                args,
            ]
            .concat(),
        )
    };
    run(&mut test(&[]))?;
    if with_services {
        let services = services::start_all()?;
        let variables = || services.iter().map(|service| service.variable.clone());
        let spark = python::environment("spark", None)?;
        run(test(&["--tests", "--", "--ignored", "service_"])
            .envs(variables())
            .env("KELM_TEST_SPARK", spark))?;
        // The tests of the embedded index once more, with every index in the database.
        run(test(&["--test", "rag"])
            .envs(variables())
            .env("KELM_TEST_STORE", "postgres"))?;
    }
    Ok(())
}

/// Formatting, lints, docs and types.
pub fn lint() -> Result<()> {
    let setup = setup::run()?;
    run(&mut setup.cargo(&["fmt", "--all", "--check"]))?;
    run(&mut setup.cargo(&[
        "clippy",
        "--release",
        "--workspace",
        "--all-targets",
        "--",
        "-D",
        "warnings",
    ]))?;
    run(setup
        .cargo(&["doc", "--release", "--workspace", "--no-deps"])
        .env("RUSTDOCFLAGS", "-D warnings"))?;
    let python = python::environment("lint", None)?;
    for tool in [
        &["ruff", "check", "--config=pyproject.toml"][..],
        &["ruff", "format", "--check", "--config=pyproject.toml"],
        &["mypy"],
    ] {
        run(Command::new(&python)
            .arg("-m")
            .args(tool)
            .args([".", "../examples/spark_graph.py"])
            .current_dir(root().join("peers")))?;
    }
    Ok(())
}

/// Runs `peers/compare_NAME.py` for the names that open `args`, or for all; the rest goes to the scripts.
pub fn compare(args: &[String]) -> Result<()> {
    let (chosen, options) = args.split_at(
        args.iter()
            .position(|arg| arg.starts_with('-'))
            .unwrap_or(args.len()),
    );
    let peers = root().join("peers");
    let name_of = |file: &str| {
        Some(
            file.strip_prefix("compare_")?
                .strip_suffix(".py")?
                .to_owned(),
        )
    };
    let mut known: Vec<String> = fs::read_dir(&peers)?
        .flatten()
        .filter_map(|entry| name_of(entry.file_name().to_str()?))
        .collect();
    known.sort();
    if let Some(unknown) = chosen.iter().find(|name| !known.contains(name)) {
        return Err(format!(
            "there is no comparison `{unknown}`; choose from {}",
            known.join(", ")
        )
        .into());
    }
    let setup = setup::run()?;
    run(&mut setup.cargo(&["build", "--release", "--examples"]))?;
    let python = python::environment("peers", Some(&setup))?;
    println!("| Feature | Unit | kelm | Peer | Its figure | kelm's lead | Quality in this run |");
    println!("|---|---|--:|---|--:|--:|---|");
    for name in if chosen.is_empty() { &known } else { chosen } {
        let script = peers.join(format!("compare_{name}.py"));
        run(Command::new(&python)
            .arg(script)
            .args(options)
            .env("KELM_EXAMPLES", examples()?))?;
    }
    Ok(())
}

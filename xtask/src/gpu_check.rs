//! Packs what a GPU machine needs into one folder, and runs it here.

use std::fs;
use std::process::Command;

use crate::process::{self, examples, root};
use crate::{Result, setup};

/// Small enough to copy to any borrowed machine.
const MAX_BYTES: u64 = 50_000_000;

/// Builds `target/gpu-check/`, then runs the binary in it with `args`, unless they are `--build-only`.
pub fn run(args: &[String]) -> Result<()> {
    // `cargo rustc` would resolve features for one package alone, and so rebuild dependencies.
    let strip = "--config=profile.release.package.kelm.strip=true";
    let build = ["build", "--release", "--example", "gpu_check", strip];
    process::run(&mut setup::run()?.cargo(&build))?;

    let built = examples()?.join("gpu_check");
    let target = built
        .ancestors()
        .nth(3)
        .ok_or("cannot find the target folder")?;
    let (folder, binary) = (target.join("gpu-check"), target.join("gpu-check/gpu-check"));
    fs::create_dir_all(&folder)?;
    let bytes = fs::copy(&built, &binary)?;
    fs::copy(root().join("peers/gpu_peer.py"), folder.join("gpu_peer.py"))?;
    if bytes > MAX_BYTES {
        return Err(format!(
            "{} has {bytes} bytes, over the limit of {MAX_BYTES}",
            binary.display()
        )
        .into());
    }
    eprintln!(
        "Built {} ({:.1} MB). docs/kelm-bert.md tells how to run its folder on another machine.",
        binary.display(),
        bytes as f64 / 1e6
    );
    match args {
        [flag] if flag == "--build-only" => Ok(()),
        _ => process::run(Command::new(binary).args(args)),
    }
}

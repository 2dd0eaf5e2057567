//! Python environments in the per-user cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::cache::cache_dir;
use crate::process::{find_program, root, run_aside};
use crate::setup::{Setup, lock_cache};

/// The user's Python.
pub fn interpreter() -> Result<Command> {
    let python = find_program(&["python3", "python"])
        .ok_or("no python3 is on PATH; install Python 3.10 or later")?;
    Ok(Command::new(python))
}

/// The Python of an environment with the packages of `peers/requirements/NAME.txt`.
///
/// With `torch`, it borrows PyTorch from the wheel that supplies libtorch.
pub fn environment(name: &str, torch: Option<&Setup>) -> Result<PathBuf> {
    let list = root().join(format!("peers/requirements/{name}.txt"));
    let wanted = fs::read_to_string(&list)?;
    let folder = cache_dir().join("python").join(name);
    let (python, installed) = (folder.join("bin/python"), folder.join("installed.txt"));
    let _turn = lock_cache()?;
    if python.exists() && fs::read_to_string(&installed).is_ok_and(|found| found == wanted) {
        return Ok(python);
    }
    let names: Vec<&str> = wanted.lines().collect();
    eprintln!(
        "Installing into {}: {}.",
        folder.display(),
        names.join(", ")
    );
    run_aside(interpreter()?.args(["-m", "venv", "--clear"]).arg(&folder))?;
    if let Some(packages) = torch.and_then(|setup| wheel_packages(&setup.libtorch)) {
        let link = "import site, sys; open(site.getsitepackages()[0] + '/torch.pth', 'w').write(sys.argv[1])";
        run_aside(Command::new(&python).args(["-c", link]).arg(packages))?;
    }
    run_aside(
        Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "--requirement"])
            .arg(list),
    )?;
    fs::write(installed, wanted)?;
    Ok(python)
}

fn wheel_packages(libtorch: &Path) -> Option<&Path> {
    libtorch
        .parent()
        .filter(|_| libtorch.join("version.py").exists())
}

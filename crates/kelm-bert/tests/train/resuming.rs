//! A run that is stopped and resumed.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use super::*;

fn weights(folder: impl AsRef<Path>) -> Vec<u8> {
    fs::read(folder.as_ref().join("model.safetensors")).unwrap()
}

#[test]
fn a_cancelled_run_resumes_to_the_same_weights() -> Result<()> {
    let (whole, broken) = (tempdir().unwrap(), tempdir().unwrap());
    let trainer = || {
        classifier(
            &BF16,
            Settings {
                frozen_layers: 1,
                accumulation: 2,
                ..quick()
            },
        )
    };
    trainer()?.run(&whole, &Progress::default())?;
    for stop in [3, 8, 21] {
        let cancel = Progress::new(move |at| {
            if (at.stage, at.done) == ("training", stop) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        assert_refused(trainer()?.run(&broken, &cancel), "cancelled");
    }
    let state = broken.path().join("resume.bin");
    let (good, mut bad) = (fs::read(&state).unwrap(), fs::read(&state).unwrap());
    bad[good.len() - 100] ^= 1;
    fs::write(&state, bad).unwrap();
    assert_refused(trainer()?.run(&broken, &Progress::default()), "checksum");
    fs::write(&state, good).unwrap();

    let mut resumed_at = None;
    trainer()?.run_watched(&broken, &Progress::default(), |history| {
        _ = resumed_at.get_or_insert(history.steps.len())
    })?;
    assert_eq!(resumed_at, Some(21));
    assert!(weights(&whole) == weights(&broken));
    Ok(())
}

/// Runs itself as a child process, which does the training.
#[test]
fn a_killed_run_resumes_to_the_same_weights() -> Result<()> {
    const FOLDER: &str = "KELM_TEST_TRAINING_FOLDER";
    if let Some(folder) = env::var_os(FOLDER) {
        let mut model = pretrained()?;
        let task = HeadTask::adaptation(&mut model, &documents(), None, &Adaptation::default())?;
        return Trainer::new(
            model,
            task,
            Settings {
                save_seconds: 0,
                ..quick()
            },
        )?
        .run(folder, &Progress::default())
        .map(drop);
    }
    let start = |folder: &Path| {
        let mut child = Command::new(env::current_exe().unwrap());
        child
            .arg("a_killed_run_resumes")
            .env(FOLDER, folder)
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let (whole, killed) = (tempdir().unwrap(), tempdir().unwrap());
    assert!(start(whole.path()).wait().unwrap().success());
    let record = || fs::read_to_string(killed.path().join("training.json")).unwrap_or_default();
    for steps in [5, 18] {
        let mut child = start(killed.path());
        while record().matches("gradient_norm").count() < steps
            && child.try_wait().unwrap().is_none()
        {
            thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success() && killed.path().join("resume.bin").exists());
    }
    assert!(start(killed.path()).wait().unwrap().success());
    assert!(weights(&whole) == weights(&killed));
    assert_eq!(
        fs::read_dir(&whole).unwrap().count(),
        fs::read_dir(&killed).unwrap().count()
    );
    Ok(())
}

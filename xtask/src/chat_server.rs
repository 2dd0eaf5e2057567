//! A small chat model behind the OpenAI-compatible server of `transformers`.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::cache::cache_dir;
use crate::services::{Service, free_port};
use crate::{Result, python, setup};

/// The tests ask for it by this name.
const MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";

/// Installs what is missing, then serves the model on a free loopback port.
pub fn start() -> Result<Service> {
    let python = python::environment("chat", Some(&setup::run()?))?;
    let (port, log) = (free_port()?, cache_dir().join("chat-server.log"));
    eprintln!(
        "Starting {MODEL} (a download of 0.7 GB the first time); its log is {}.",
        log.display()
    );
    let log = File::create(log)?;
    let child = Command::new(python)
        .args(["-m", "transformers.cli.transformers"])
        .args([
            "serve",
            MODEL,
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ])
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let variable = ("KELM_TEST_CHAT", format!("http://127.0.0.1:{port}/v1"));
    Service::new(child, variable).ready_on(port)
}

//! Real servers and programs for the tests named `service_*`.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use crate::process::{find_program, run_aside};
use crate::{Result, chat_server, mediawiki, postgres};

/// A server on loopback, which stops when this is dropped.
pub struct Service {
    child: Child,
    /// The variable that tells the tests where it is, and its value.
    pub variable: (&'static str, String),
    /// Stops it in order and clears up, before its process is killed.
    pub ending: Option<Box<dyn FnOnce()>>,
}

impl Service {
    /// The server that `child` is starting.
    pub fn new(child: Child, variable: (&'static str, String)) -> Self {
        Self {
            child,
            variable,
            ending: None,
        }
    }

    /// Waits until the server accepts connections on `port`.
    pub fn ready_on(mut self, port: u16) -> Result<Self> {
        let deadline = Instant::now() + Duration::from_secs(300);
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            if self.child.try_wait()?.is_some() || Instant::now() > deadline {
                return Err(format!("the server for {} did not start", self.variable.0).into());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(self)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if let Some(ending) = self.ending.take() {
            ending();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Installs and starts them all.
pub fn start_all() -> Result<Vec<Service>> {
    if find_program(&["chromium"]).is_none() {
        install_packages("the browser tests", &["chromium"])?;
    }
    if find_program(&["java"]).is_none() {
        install_packages("Spark", &["default-jre-headless"])?;
    }
    Ok(vec![
        postgres::start()?,
        mediawiki::start()?,
        chat_server::start()?,
    ])
}

/// A loopback port that is free now.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?
        .local_addr()?
        .port())
}

/// Installs Debian packages, saying first which and what for.
pub fn install_packages(purpose: &str, packages: &[&str]) -> Result<()> {
    let names = packages.join(" ");
    eprintln!("Installing Debian packages for {purpose}: {names}.");
    let apt = |args: &[&str]| {
        run_aside(
            Command::new("apt-get")
                .args(args)
                .env("DEBIAN_FRONTEND", "noninteractive"),
        )
    };
    apt(&["update", "-qq"])
        .and_then(|()| {
            apt(&[
                &["install", "-qq", "--yes", "--no-install-recommends"],
                packages,
            ]
            .concat())
        })
        .map_err(|cause| format!("{cause}; install {names} as root, then run this again").into())
}

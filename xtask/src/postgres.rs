//! conda-forge's PostgreSQL with pgvector: a new, empty database on a loopback port.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Result;
use crate::cache::cache_dir;
use crate::process::run;
use crate::services::{Service, free_port};
use crate::setup::install_from_conda_forge;

/// The server refuses to run as root, and so runs as this user instead.
const NOBODY: u32 = 65534;

/// Serves a database that is deleted, with its programs, when the service stops.
pub fn start() -> Result<Service> {
    let (port, password) = (
        free_port()?,
        format!("{:x}", RandomState::new().hash_one(0)),
    );
    let folder = std::env::temp_dir().join(format!("kelm-postgres-{}-{port}", std::process::id()));
    fs::create_dir(&folder)?;
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o700))?;
    fs::write(folder.join("password"), &password)?;
    let user = (folder.metadata()?.uid() == 0).then_some(NOBODY);
    chown(&folder, user, user)?;
    // Its programs hold their own path, which that user must reach. Root's cache is closed to it.
    eprintln!("Installing PostgreSQL and pgvector from conda-forge.");
    install_from_conda_forge(&folder.join("env"), &["postgresql=18", "pgvector"])?;
    let programs = folder.join("env/bin");
    let command = |name: &str| {
        let mut command = Command::new(programs.join(name));
        if let Some(user) = user {
            command.uid(user).gid(user);
        }
        command
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command
    };
    run(command("initdb")
        .args(["--pgdata=data", "--username=kelm", "--pwfile=password"])
        .args([
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]))?;
    let child = command("postgres")
        .args([
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-k",
            "",
            "-p",
            &port.to_string(),
        ])
        .stderr(File::create(cache_dir().join("postgres.log"))?)
        .spawn()?;
    let variable = (
        "KELM_TEST_POSTGRES",
        format!("postgres://kelm:{password}@127.0.0.1:{port}/postgres"),
    );
    let mut stop = command("pg_ctl");
    stop.args(["stop", "--pgdata=data", "--mode=immediate"]);
    let mut service = Service::new(child, variable);
    // It opens its port a moment before it takes queries.
    let mut probe = command("pg_isready");
    probe.args([
        "--host=127.0.0.1",
        "--username=kelm",
        "--dbname=postgres",
        &format!("--port={port}"),
    ]);
    service.ending = Some(Box::new(move || {
        let _ = stop.status();
        let _ = fs::remove_dir_all(&folder);
    }));
    let service = service.ready_on(port)?;
    for _ in 0..300 {
        if probe.status()?.success() {
            return Ok(service);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Err("PostgreSQL did not start; see postgres.log in kelm's cache".into())
}

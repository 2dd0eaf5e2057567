//! Debian's MediaWiki on SQLite under PHP's own server: an empty wiki that anyone may edit.

use std::fs::{self, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;
use crate::cache::cache_dir;
use crate::process::{find_program, run, run_aside};
use crate::services::{Service, free_port, install_packages};
use crate::setup::{install, lock_cache};

const PHP_PACKAGES: [&str; 5] = [
    "php-cli",
    "php-intl",
    "php-mbstring",
    "php-sqlite3",
    "php-xml",
];
const PHP_MODULES: [&str; 4] = ["intl", "mbstring", "pdo_sqlite", "xml"];
const WIKI_PACKAGES: [&str; 2] = ["mediawiki", "mediawiki-classes"];

/// The tests make their pages through the API, as fast as they can.
const SETTINGS: &str = "$wgRateLimits = [];\n$wgJobRunRate = 0;\n";

/// Installs what is missing, then serves a new wiki on a free loopback port.
pub fn start() -> Result<Service> {
    let folder = cache_dir().join("mediawiki");
    let program = folder.join("program");
    if !(has_php() && program.exists()) && find_program(&["apt-get"]).is_none() {
        return Err(
            "the MediaWiki tests need Debian's packages, and this machine has no apt-get; \
            run them on Debian 12, or leave out --services"
                .into(),
        );
    }
    if !has_php() {
        install_packages("the MediaWiki tests", &PHP_PACKAGES)?;
    }
    install(&program, unpack)?;

    let _turn = lock_cache()?;
    let port = free_port()?;
    let wiki = new_wiki(&program, &folder.join("wikis"), port)?;
    let log = File::create(wiki.join("server.log"))?;
    let child = Command::new("php")
        .args(["-S", &format!("127.0.0.1:{port}"), "-t"])
        .arg(&program)
        .env("MW_CONFIG_FILE", wiki.join("LocalSettings.php"))
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let api = format!("http://127.0.0.1:{port}/api.php");
    let variable = ("KELM_TEST_MEDIAWIKI", api);
    Service::new(child, variable).ready_on(port)
}

fn has_php() -> bool {
    Command::new("php").arg("-m").output().is_ok_and(|output| {
        let modules = String::from_utf8_lossy(&output.stdout);
        PHP_MODULES
            .iter()
            .all(|module| modules.lines().any(|line| line == *module))
    })
}

/// Unpacks the packages, because installing them would also install and start a web server.
fn unpack(staging: &Path) -> Result<PathBuf> {
    eprintln!(
        "Unpacking Debian's {} (37 MB, 285 MB unpacked) into {}.",
        WIKI_PACKAGES.join(" and "),
        cache_dir().join("mediawiki").display()
    );
    let apt = |args: &[&str]| run_aside(Command::new("apt-get").args(args).current_dir(staging));
    let download = || apt(&[&["download", "-qq"], &WIKI_PACKAGES[..]].concat());
    download()
        .or_else(|_| apt(&["update", "-qq"]).and_then(|()| download()))
        .map_err(|cause| format!("{cause}; run `apt-get update` as root, then run this again"))?;
    let packages: Vec<_> = fs::read_dir(staging)?.collect::<std::io::Result<_>>()?;
    let root = staging.join("root");
    for package in packages {
        run(Command::new("dpkg-deb")
            .arg("--extract")
            .args([&package.path(), &root]))?;
    }
    let program = root.join("usr/share/mediawiki");
    // These links lead to the folders of a system-wide installation.
    for link in ["LocalSettings.php", "config", "extensions", "images"] {
        let _ = fs::remove_file(program.join(link));
    }
    fs::create_dir(program.join("extensions"))?;
    Ok(program)
}

/// Makes the settings and database of one run, and removes those of runs that have ended.
fn new_wiki(program: &Path, wikis: &Path, port: u16) -> Result<PathBuf> {
    for earlier in fs::read_dir(wikis).into_iter().flatten().flatten() {
        let port = earlier.file_name().to_string_lossy().parse::<u16>();
        if port.is_ok_and(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()) {
            fs::remove_dir_all(earlier.path())?;
        }
    }
    let wiki = wikis.join(port.to_string());
    fs::create_dir_all(&wiki)?;
    let password = format!("{:016x}", RandomState::new().hash_one(port));
    let log = wiki.join("install.log");
    run(Command::new("php")
        .arg(program.join("maintenance/install.php"))
        .args(["--dbtype", "sqlite", "--dbpath"])
        .arg(&wiki)
        .arg("--confpath")
        .arg(&wiki)
        .args(["--server", &format!("http://127.0.0.1:{port}")])
        .args(["--scriptpath", "", "--pass", &password, "Testwiki", "Admin"])
        .stdout(File::create(&log)?))
    .map_err(|cause| format!("{cause}; see {}", log.display()))?;
    OpenOptions::new()
        .append(true)
        .open(wiki.join("LocalSettings.php"))?
        .write_all(SETTINGS.as_bytes())?;
    Ok(wiki)
}

//! Uses the workspace from new projects elsewhere, as its users do.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::cache::cache_dir;
use crate::process::{root, run};
use crate::setup::{self, Setup, plain_cargo, quoted};

const SIX: [&str; 6] = [
    "metrics",
    "onto-align",
    "svo-extract",
    "kg-build",
    "rag",
    "knowbert",
];
const FEATURES: [(&str, &str); 8] = [
    ("kelm-io", "hub"),
    ("kelm-corpus", "formats"),
    ("kelm-corpus", "mediawiki"),
    ("rag", "openai"),
    ("rag", "postgres"),
    ("rag", "bert"),
    ("metrics", "bert"),
    ("onto-align", "bert"),
];

/// Only the arithmetic is optimised, which keeps some thirty builds short.
const PROFILE: &str = "
[profile.dev]
debug = false
incremental = false

[profile.dev.package]
kelm-bert.opt-level = 2
kelm-parse.opt-level = 2
";

/// Stands in the README's program for `Models::default()`.
const MODELS_IN_FOLDERS: &str = r#"{
    let mut m = Models::default();
    for name in [&mut m.filler, &mut m.embedder, &mut m.reranker, &mut m.reader, &mut m.entailment] {
        *name = format!("models/models--{}", name.replace('/', "--"));
    }
    m
}"#;

/// Runs its arguments with every disk read-only and an empty environment. The mounts are its own.
const SEALED: &str = r#"set -e
for disk in $(findmnt --raw --noheadings --output TARGET | grep -Ev '^/(proc|sys)'); do
    mount -o remount,bind,ro "$disk"
done
cd "$PWD"
if touch probe 2>/dev/null; then echo "the disk is still writable" >&2; exit 1; fi
exec env -i "$@""#;

#[derive(Clone, Copy, Debug)]
enum Source {
    Git,
    Package,
}

struct Outside {
    setup: Setup,
    /// Holds `samples`, `packages`, `target` and `projects/NAME`.
    folder: PathBuf,
    crates: Vec<String>,
}

/// Runs every check. Those by git see the last commit.
pub fn check() -> Result<()> {
    let outside = Outside::new()?;
    let main_job = first_example(&root().join("README.md"))?;
    for source in [Source::Git, Source::Package] {
        for name in SIX {
            let example = first_example(&root().join("crates").join(name).join("README.md"))?;
            outside.run(name, &[(name, "")], &example, source, name == "knowbert")?;
        }
        outside.run("main-job", &[("rag", "bert")], &main_job, source, true)?;
    }
    for (name, feature) in FEATURES {
        let project = outside.project(
            &format!("{name}-{feature}"),
            &[(name, feature)],
            Source::Package,
        )?;
        fs::write(project.join("src/main.rs"), "fn main() {}")?;
        outside.build(&project, feature == "bert")?;
    }
    outside.run_own_parts()?;
    outside.run_sealed(&main_job)?;
    println!(
        "Every check holds. The projects are in {}.",
        outside.folder.display()
    );
    Ok(())
}

impl Outside {
    fn new() -> Result<Self> {
        let (setup, folder) = (setup::run()?, cache_dir().join("outside"));
        for part in ["samples", "packages", "projects", "models"] {
            let _ = fs::remove_dir_all(folder.join(part));
        }
        fs::create_dir_all(folder.join("packages"))?;
        run(Command::new("cp")
            .arg("-R")
            .args([root().join("samples"), folder.clone()]))?;
        let names = fs::read_dir(root().join("crates"))?.flatten();
        let crates: Vec<String> = names
            .map(|name| name.file_name().to_string_lossy().into_owned())
            .collect();
        let mut package = setup.cargo(&[
            "package",
            "--quiet",
            "--no-verify",
            "--allow-dirty",
            "--exclude-lockfile",
        ]);
        run(package
            .args(crates.iter().map(|name| format!("--package={name}")))
            .arg("--target-dir")
            .arg(folder.join("target")))?;
        for name in &crates {
            let archive = folder.join(format!("target/package/{}.crate", versioned(name)));
            // Archives carry one fixed date, by which Cargo would take changed files for built ones.
            run(Command::new("tar")
                .arg("-xzmf")
                .arg(archive)
                .current_dir(folder.join("packages")))?;
        }
        Ok(Self {
            setup,
            folder,
            crates,
        })
    }

    /// A new project that depends on these crates, each with a list of features.
    fn project(
        &self,
        name: &str,
        dependencies: &[(&str, &str)],
        source: Source,
    ) -> Result<PathBuf> {
        println!("{name}, by {source:?}");
        let name = format!("uses-{name}-{source:?}").to_lowercase();
        let mut manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[workspace]\n\n[dependencies]\n"
        );
        for (name, feature) in dependencies {
            let from = match source {
                Source::Git if self.crates.iter().any(|own| own == name) => {
                    format!("git = {}", quoted(&format!("file://{}", root().display())))
                }
                _ => "version = \"*\"".into(),
            };
            let features = Vec::from_iter(feature.split_terminator(',').map(quoted)).join(", ");
            manifest += &format!("{name} = {{ {from}, features = [{features}] }}\n");
        }
        if let Source::Package = source {
            manifest += "\n[patch.crates-io]\n";
            for name in &self.crates {
                manifest += &format!(
                    "{name} = {{ path = \"../../packages/{}\" }}\n",
                    versioned(name)
                );
            }
        }
        let project = self.folder.join("projects").join(name);
        fs::create_dir_all(project.join("src"))?;
        fs::write(project.join("Cargo.toml"), manifest + PROFILE)?;
        Ok(project)
    }

    fn cargo(&self, project: &Path, verb: &str) -> Command {
        let mut cargo = plain_cargo();
        cargo
            .args([verb, "--quiet"])
            .current_dir(project)
            .env("CARGO_TARGET_DIR", self.folder.join("target"));
        cargo.env_remove("LD_LIBRARY_PATH");
        cargo
    }

    /// Returns the program.
    fn build(&self, project: &Path, needs_libtorch: bool) -> Result<PathBuf> {
        if needs_libtorch {
            self.setup.link_project(project)?;
        }
        run(&mut self.cargo(project, "build"))?;
        let lock = fs::read_to_string(project.join("Cargo.lock"))?;
        for package in lock.split("[[package]]") {
            let is = |name: &str| package.starts_with(&format!("\nname = \"{name}\"\n"));
            if self.crates.iter().any(|name| is(name)) && package.contains("source = \"registry") {
                return Err(
                    format!("{} takes a stranger's crate:{package}", project.display()).into(),
                );
            } else if is("torch-sys") && !needs_libtorch {
                return Err(format!("{} should not need libtorch", project.display()).into());
            }
        }
        Ok(self
            .folder
            .join("target/debug")
            .join(project.file_name().unwrap_or_default()))
    }

    fn run(
        &self,
        name: &str,
        dependencies: &[(&str, &str)],
        code: &str,
        source: Source,
        needs_libtorch: bool,
    ) -> Result<()> {
        let project = self.project(name, dependencies, source)?;
        fs::write(project.join("src/main.rs"), code)?;
        let mut program = Command::new(self.build(&project, needs_libtorch)?);
        run(program
            .current_dir(&self.folder)
            .env_remove("LIBTORCH")
            .env_remove("LD_LIBRARY_PATH"))
    }

    /// The tests that implement each seam and serve many clients.
    fn run_own_parts(&self) -> Result<()> {
        let mut dependencies = SIX
            .map(|name| (name, if name == "rag" { "bert,postgres" } else { "" }))
            .to_vec();
        dependencies.extend([
            ("anyhow", ""),
            ("tempfile", ""),
            ("tokio", "rt-multi-thread"),
        ]);
        let project = self.project("own-parts", &dependencies, Source::Git)?;
        for file in fs::read_dir(root().join("tests/outside"))?.flatten() {
            fs::copy(file.path(), project.join("src").join(file.file_name()))?;
        }
        std::os::unix::fs::symlink("../../samples", project.join("samples"))?;
        self.setup.link_project(&project)?;
        run(&mut self.cargo(&project, "test"))
    }

    /// The main job with model folders, no network, no Python on its path and read-only disks.
    fn run_sealed(&self, main_job: &str) -> Result<()> {
        let project = self.project("sealed", &[("rag", "bert")], Source::Git)?;
        fs::write(
            project.join("src/main.rs"),
            main_job.replace("Models::default()", MODELS_IN_FOLDERS),
        )?;
        let program = self.build(&project, true)?;
        let variable = |name| std::env::var_os(name).map(PathBuf::from);
        let home =
            variable("HF_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface")));
        let hub = variable("HF_HUB_CACHE")
            .or(home.map(|home| home.join("hub")))
            .unwrap_or_default();
        fs::create_dir(self.folder.join("models"))?;
        for model in fs::read_dir(hub)?.flatten() {
            if let Ok(commit) = fs::read_to_string(model.path().join("refs/main")) {
                let link = self.folder.join("models").join(model.file_name());
                std::os::unix::fs::symlink(
                    model.path().join("snapshots").join(commit.trim()),
                    link,
                )?;
            }
        }
        let parser = [
            variable("KELM_PARSER_MODEL"),
            Some(setup::parser_model()),
            Some(self.folder.join("models/models--spacy--en_core_web_sm")),
        ];
        let parser = parser
            .into_iter()
            .flatten()
            .find(|folder| folder.exists())
            .unwrap_or_default();
        run(Command::new("unshare")
            .args([
                "--map-root-user",
                "--net",
                "--mount",
                "sh",
                "-c",
                SEALED,
                "sh",
            ])
            .arg(format!("KELM_PARSER_MODEL={}", parser.display()))
            .arg(program)
            .current_dir(&self.folder))
    }
}

fn versioned(name: &str) -> String {
    format!("{name}-{}", env!("CARGO_PKG_VERSION"))
}

/// A page's first block of Rust as a program, with the lines that rustdoc hides.
fn first_example(page: &Path) -> Result<String> {
    let text = fs::read_to_string(page)?;
    let lines = text
        .lines()
        .skip_while(|line| *line != "```rust")
        .skip(1)
        .take_while(|line| *line != "```");
    let code = lines
        .map(|line| line.strip_prefix("# ").unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n");
    match code {
        code if code.is_empty() => Err(format!("{} has no example", page.display()).into()),
        code if code.contains("fn main") => Ok(code),
        code => Ok(format!(
            "fn main() -> Result<(), impl std::fmt::Debug> {{\n{code}\n}}\n"
        )),
    }
}

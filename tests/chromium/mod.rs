//! Runs a page in Chromium, for the tests of every crate that writes one.

use std::process::Command;

/// Adds `script` to the page, and returns the JSON that it leaves, URI-encoded, in `<pre id="seen">`.
pub fn run(html: &str, script: &str) -> serde_json::Value {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let scripted = html.replace("</body>", &format!("<script>{script}</script></body>"));
    std::fs::write(&page, scripted).unwrap();

    // Chromium will not start its sandbox as root.
    let is_root = Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|id| id.stdout.trim_ascii() == b"0");
    let output = Command::new(std::env::var_os("KELM_CHROMIUM").unwrap_or("chromium".into()))
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
        ])
        .args([
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1300,800",
            "--virtual-time-budget=20000",
            "--dump-dom",
        ])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .arg(format!("file://{}", page.display()))
        .output()
        .unwrap_or_else(|cause| panic!("cannot start Chromium: {cause}"));
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom
        .split("<pre id=\"seen\">")
        .nth(1)
        .and_then(|rest| rest.split("</pre>").next());
    let seen = seen.unwrap_or_else(|| {
        panic!(
            "the script did not finish: {}",
            String::from_utf8_lossy(&output.stderr)
        )
    });
    serde_json::from_str(&percent_encoding::percent_decode_str(seen).decode_utf8_lossy()).unwrap()
}

//! Where the per-user cache is. `xtask` includes this file, so it uses only the standard library.

use std::env;
use std::path::PathBuf;

/// The per-user cache, which may not exist yet: `KELM_CACHE`, else `kelm` under `XDG_CACHE_HOME`
/// or `~/.cache`.
pub fn cache_dir() -> PathBuf {
    let set = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    set("KELM_CACHE").unwrap_or_else(|| {
        set("XDG_CACHE_HOME")
            .unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"))
            .join("kelm")
    })
}

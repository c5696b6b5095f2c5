//! Where Chromium is installed.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::error::hinted;

const VARIABLE: &str = "BENCH_CHROMIUM";

const NAMES: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome", "microsoft-edge"];

const PLACES: [&str; 7] = [
    "/usr/bin/chromium",
    "/usr/bin/chromium-browser",
    "/opt/google/chrome/chrome",
    "/snap/bin/chromium",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];

const WINDOWS_FOLDERS: [&str; 3] = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"];
const WINDOWS_PLACES: [&str; 3] = [
    r"Chromium\Application\chrome.exe",
    r"Google\Chrome\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
];

/// The program that `BENCH_CHROMIUM` names, or else the first on `PATH` or in a usual place.
pub fn find() -> Result<PathBuf> {
    if let Some(named) = env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
        return which::which(&named).map_err(|_| {
            hinted(
                format!("{VARIABLE} is `{}`, which is not a program", named.display()),
                "set it to the path of Chromium or Chrome, or unset it",
            )
        });
    }
    let on_windows = WINDOWS_FOLDERS
        .iter()
        .filter_map(env::var_os)
        .flat_map(|folder| WINDOWS_PLACES.map(|place| Path::new(&folder).join(place)));
    let mut candidates = NAMES.into_iter().chain(PLACES).map(PathBuf::from).chain(on_windows);
    candidates.find_map(|candidate| which::which(candidate).ok()).ok_or_else(|| {
        hinted(
            "cannot find Chromium or Chrome",
            format!("install one (on Debian: apt install chromium), or set {VARIABLE} to its path"),
        )
    })
}

/// What the program says of itself, such as `Chromium 156.0.8078.159`; on Windows, its path.
pub fn version(program: &Path) -> Result<String> {
    // On Windows `--version` opens a window and prints nothing.
    if cfg!(windows) {
        return Ok(program.display().to_string());
    }
    let output = Command::new(program)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let said = String::from_utf8_lossy(&output.stdout);
    let line = said.lines().next().unwrap_or_default();
    let version = line.split(" built on ").next().unwrap_or_default().trim();
    ensure!(
        output.status.success() && !version.is_empty(),
        "{} does not report its version",
        program.display()
    );
    Ok(version.into())
}

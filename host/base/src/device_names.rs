//! The file names that Windows keeps for devices. What is written to one is lost, and a file that
//! got such a name elsewhere cannot be opened there, so they are refused on every system.

use std::path::Path;

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
const NUMBERED_DEVICES: [&str; 2] = ["COM", "LPT"];
const DEVICE_NUMBERS: &str = "0123456789¹²³";

/// Refuses a path whose file has a device's name, in any case and with any extension.
pub fn refuse_device_name(path: &Path) -> Result<(), String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    let stem = stem.trim_end_matches(' ').to_ascii_uppercase();
    let unnumbered = stem.strip_suffix(|last| DEVICE_NUMBERS.contains(last));
    if DEVICES.contains(&stem.as_str())
        || unnumbered.is_some_and(|device| NUMBERED_DEVICES.contains(&device))
    {
        return Err(format!(
            "Windows reserves the name {stem} for a device, with any extension. Choose another name."
        ));
    }
    Ok(())
}

//! The layers of the library import in one direction.

use std::fs;
use std::path::{Path, PathBuf};

fn list_sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| list_sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The first segment of each `crate::` path outside comments, with braced lists expanded.
fn list_imported_modules(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let to_first_segment = |path: &str| {
        let is_identifier = |character: &char| character.is_alphanumeric() || *character == '_';
        path.trim_start().chars().take_while(is_identifier).collect()
    };
    let expand = |path: &str| match path.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(to_first_segment).collect(),
        None => vec![to_first_segment(path)],
    };
    code.split("crate::").skip(1).flat_map(expand).collect()
}

/// `lib.rs` declares the modules from the lowest layer up, with a blank line between layers.
#[test]
fn modules_import_only_from_lower_layers() {
    let source_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source_directory.join("lib.rs")).unwrap();
    let mut lower_modules: Vec<&str> = Vec::new();
    for layer in root.split("\n\n") {
        let to_module =
            |line| str::trim_start_matches(line, "pub ").strip_prefix("mod ")?.strip_suffix(';');
        let modules: Vec<_> = layer.lines().filter_map(to_module).collect();
        for module in &modules {
            for path in list_sources(&source_directory.join(module)) {
                for imported in list_imported_modules(&fs::read_to_string(&path).unwrap()) {
                    let is_allowed =
                        imported == *module || lower_modules.contains(&imported.as_str());
                    assert!(is_allowed, "{} imports crate::{imported}", path.display());
                }
            }
        }
        lower_modules.extend(modules);
    }
    assert!(lower_modules.contains(&"solver") && lower_modules.contains(&"error"));
}

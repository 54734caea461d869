//! The layers of the library import in one direction.

use std::collections::BTreeMap;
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

/// `lib.rs` declares the modules from the lowest layer up, with a blank line between layers, and
/// `architecture.md` has a row for each.
#[test]
fn modules_import_only_from_lower_layers() {
    let source_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source_directory.join("lib.rs")).unwrap();
    let mut lower_modules: Vec<&str> = Vec::new();
    let mut table = include_str!("../../docs/architecture.md").lines();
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
        let row = format!("| `{}` |", modules.join("`, `"));
        assert!(
            modules.is_empty() || table.any(|line| line.starts_with(&row)),
            "{row} is not next"
        );
        lower_modules.extend(modules);
    }
    assert!(lower_modules.contains(&"solver") && lower_modules.contains(&"error"));
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty())
}

/// For each file of `directory`, the other files there from which its code imports.
fn list_sibling_imports(directory: &Path) -> BTreeMap<String, Vec<String>> {
    let root = fs::read_to_string(directory.join("mod.rs")).unwrap();
    let files = list_sources(directory).into_iter().filter(|path| path.parent() == Some(directory));
    let get_name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    let files: BTreeMap<_, _> = files.map(|path| (get_name(&path), path)).collect();
    // `mod.rs` may export an item of a file under the directory's name.
    let mut owners: BTreeMap<&str, &str> =
        files.keys().map(|name| (&name[..], &name[..])).collect();
    for export in root.split("use ").skip(1).filter_map(|text| text.split(';').next()) {
        if let Some(file) = split_words(export).next().filter(|&file| files.contains_key(file)) {
            owners.extend(split_words(export).map(|item| (item, file)));
        }
    }
    let list_imports = |(name, path): (&String, &PathBuf)| {
        let source = fs::read_to_string(path).unwrap();
        let paths = source.split("\nuse super::").skip(1).filter_map(|text| text.split(';').next());
        let words = paths.flat_map(|path| {
            split_words(path).take(if path.starts_with('{') { usize::MAX } else { 1 })
        });
        (name.clone(), words.filter_map(|word| Some(owners.get(word)?.to_string())).collect())
    };
    files.iter().map(list_imports).collect()
}

#[test]
fn files_of_one_directory_have_no_import_cycle() {
    let sources = list_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let mut import_count = 0;
    for directory in
        sources.iter().filter(|path| path.ends_with("mod.rs")).filter_map(|path| path.parent())
    {
        let mut imports = list_sibling_imports(directory);
        import_count += imports.values().map(Vec::len).sum::<usize>();
        let find_leaf = |imports: &BTreeMap<String, Vec<String>>| {
            let is_leaf = |files: &[String]| !files.iter().any(|file| imports.contains_key(file));
            imports.iter().find(|(_, files)| is_leaf(files)).map(|(name, _)| name.clone())
        };
        while let Some(leaf) = find_leaf(&imports) {
            imports.remove(&leaf);
        }
        assert!(imports.is_empty(), "{}: {imports:?}", directory.display());
    }
    assert!(import_count > 100, "{import_count}");
}

//! Imports run one way: down the layers, and with no circle inside a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// Each may import only from those before it.
const LAYERS: [&str; 10] = [
    "messages", "basics", "markup", "detect", "repair", "host", "record", "hook", "shield", "cli",
];

fn sources(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(|file| file.unwrap().into_path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
}

/// The names that follow `root::` in a file, its tests aside.
fn imports(path: &Path, root: &str) -> BTreeSet<String> {
    let source = fs::read_to_string(path).unwrap();
    let code = source.split("mod tests {").next().unwrap();
    let import = Regex::new(&format!(r"\b{root}::(\w+|\{{[^;]*\}})")).unwrap();
    let lists = import
        .captures_iter(code)
        .map(|found| found[1].to_owned())
        .collect::<Vec<_>>()
        .join(",");
    lists
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .map(String::from)
        .collect()
}

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

#[test]
fn no_layer_imports_from_a_higher_one() {
    assert_eq!(
        fs::read_dir(src()).unwrap().count(),
        LAYERS.len() + ["lib.rs", "main.rs"].len()
    );
    for (height, layer) in LAYERS.iter().enumerate() {
        for path in sources(&src().join(layer)) {
            let imports = imports(&path, "crate");
            assert_eq!(
                LAYERS[height + 1..]
                    .iter()
                    .find(|&&higher| imports.contains(higher)),
                None,
                "{path:?}"
            );
        }
    }
}

#[test]
fn the_files_of_a_folder_import_each_other_in_no_circle() {
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    for folder in sources(&src())
        .filter(|path| path.ends_with("mod.rs"))
        .map(|path| path.with_file_name(""))
    {
        let files: Vec<_> = sources(&folder)
            .filter(|path| path.parent() == Some(&folder))
            .collect();
        let mut left: BTreeMap<_, _> = files
            .iter()
            .map(|path| (name(path), imports(path, "super")))
            .collect();
        while let Some((leaf, _)) = left
            .iter()
            .find(|(_, imports)| imports.iter().all(|it| !left.contains_key(it)))
        {
            left.remove(&leaf.clone());
        }
        assert!(left.is_empty(), "in {folder:?}: {:?}", left.keys());
    }
}

#[test]
fn no_two_types_have_the_same_name() {
    let definition =
        Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?(?:struct|enum|type|trait) (\w+)").unwrap();
    let mut seen = BTreeMap::new();
    for path in sources(&src()) {
        // Each command has its own `Args`, and is always named with it.
        for found in definition
            .captures_iter(&fs::read_to_string(&path).unwrap())
            .filter(|it| &it[1] != "Args")
        {
            assert_eq!(
                seen.insert(found[1].to_owned(), path.clone()),
                None,
                "{} in {path:?}",
                &found[1]
            );
        }
    }
}

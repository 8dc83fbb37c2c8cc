//! The shape of the source: which module may use which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use crate::support::repository;

/// The text of each file beneath `src/MODULE` but its tests, by its path from `src` with no ending.
fn sources(module: &str) -> BTreeMap<String, String> {
    let root = repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file.extension().is_some_and(|ending| ending == "rs"));
    let read = |file: std::path::PathBuf| {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let is_wanted = name.starts_with(module) && name.iter().all(|part| part != "tests");
        is_wanted.then(|| (name.to_str().unwrap().to_owned(), fs::read_to_string(&file).unwrap()))
    };
    files.filter_map(read).collect()
}

/// Without comments, and without the tests at its end.
fn code(text: &str) -> String {
    let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    text.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n")
}

/// The first word of each path that follows `prefix`, in a list or alone.
fn named_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let word = |path: &str| {
        path.trim_start().chars().take_while(|it| it.is_alphanumeric() || *it == '_').collect()
    };
    let paths = code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(word).collect()
}

/// In the order of `lib.rs`.
fn layers() -> Vec<String> {
    let text = fs::read_to_string(repository("src/lib.rs")).unwrap();
    text.lines().filter_map(|it| Some(it.strip_prefix("mod ")?.strip_suffix(';')?.into())).collect()
}

#[test]
fn each_module_uses_only_those_before_it() {
    let layers = layers();
    let at = |name: &str| layers.iter().position(|layer| layer == name);
    let exploring =
        ["config", "engine", "technique", "strategy", "campaign"].map(|it| at(it).unwrap());
    assert!(exploring.is_sorted());
    for (index, layer) in layers.iter().enumerate() {
        for (file, text) in sources(layer) {
            let mut used = named_after("crate::", &code(&text));
            used.retain(|name| at(name).is_some_and(|at| at > index));
            assert!(used.is_empty(), "{file} uses {used:?}");
            assert!(layer == "cli" || !code(&text).contains("clap"), "{file} uses clap");
        }
    }
}

#[test]
fn the_engine_names_no_technique() {
    for (file, text) in sources("engine") {
        let text = text.to_lowercase();
        let words: Vec<_> = text.split(|it: char| !it.is_alphabetic()).collect();
        for stem in ["merg", "chop", "prun"] {
            assert!(!words.iter().any(|word| word.starts_with(stem)), "{file} speaks of {stem}…");
        }
    }
}

/// Among the files and folders that stand side by side. Each may use what its `mod.rs` declares.
#[test]
fn the_parts_of_exploration_use_each_other_in_no_cycle() {
    for folder in ["config", "engine", "technique", "strategy", "strategy/fuzz", "campaign"] {
        let files = sources(folder);
        let part = |file: &str| {
            Path::new(file)
                .strip_prefix(folder)
                .unwrap()
                .iter()
                .next()
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned()
        };
        let parts: BTreeSet<_> =
            files.keys().map(|file| part(file)).filter(|it| it != "mod").collect();
        let mut graph = DiGraph::<&str, ()>::new();
        let nodes: BTreeMap<_, _> =
            parts.iter().map(|it| (it.as_str(), graph.add_node(it))).collect();
        // A name that `mod.rs` passes on belongs to the part that it is from.
        let head = code(&files[&format!("{folder}/mod")]);
        let owner = |name: &str| {
            let has = |part: &&String| {
                *part == name || named_after(&format!("use {part}::"), &head).contains(name)
            };
            parts.iter().find(has)
        };
        for (file, text) in files.iter().filter(|(file, _)| part(file) != "mod") {
            let mut used =
                named_after(&format!("crate::{}::", folder.replace('/', "::")), &code(text));
            if file.trim_end_matches("/mod") == format!("{folder}/{}", part(file)) {
                used.extend(named_after("super::", &code(text)));
            }
            for used in used.iter().filter_map(|name| owner(name)) {
                graph.add_edge(nodes[part(file).as_str()], nodes[used.as_str()], ());
            }
        }
        assert!(graph.edge_count() > 0 || folder == "technique", "no use was seen in {folder}");
        if let Some(cycle) = tarjan_scc(&graph).into_iter().find(|group| group.len() > 1) {
            let names: Vec<_> = cycle.iter().map(|&node| graph[node]).collect();
            panic!("in {folder}, {names:?} use each other");
        }
    }
}

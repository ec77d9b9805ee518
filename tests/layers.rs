//! The shape of the libraries: imports point one way, and only the command line names its flags.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{
    Item, UseTree,
    visit::{self, Visit},
};

use crate::support::repository;

const LIBRARIES: [&str; 3] = ["interface", "core", "sdk"];

/// A module, by its path below the crate's root.
type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

/// The source of each module that is not a test.
fn sources(library: &str) -> BTreeMap<Module, String> {
    fn walk(folder: &Path, above: &[String], found: &mut BTreeMap<Module, String>) {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            let module = match name {
                "tests" => continue,
                "lib" | "mod" => above.to_vec(),
                _ => [above, &[name.to_owned()]].concat(),
            };
            if path.is_dir() {
                walk(&path, &module, found);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = fs::read_to_string(path).unwrap();
                let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
                found.insert(module, code.to_owned());
            }
        }
    }
    let mut found = BTreeMap::new();
    walk(&repository(library).join("src"), &[], &mut found);
    found
}

/// Collects the paths that start at `crate` or `super`, in imports and in code.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn add_tree(&mut self, above: &[String], tree: &UseTree) {
        let below = |name: &syn::Ident| [above, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_tree(&below(&path.ident), &path.tree),
            UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|tree| self.add_tree(above, tree)),
            UseTree::Name(name) => self.0.push(below(&name.ident)),
            UseTree::Rename(rename) => self.0.push(below(&rename.ident)),
            UseTree::Glob(_) => self.0.push(above.to_vec()),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_use_tree(&mut self, tree: &UseTree) {
        self.add_tree(&[], tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(
            path.segments
                .iter()
                .map(|part| part.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    // The `super` of an inline module is the file itself.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

/// Which module imports from which. An import across folders counts for the two folders.
fn imports(sources: &BTreeMap<Module, String>) -> Graph {
    let mut graph = Graph::new();
    for (module, code) in sources.iter().filter(|(module, _)| !module.is_empty()) {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(code).unwrap());
        for path in paths.0 {
            let steps_up = path.iter().take_while(|part| *part == "super").count();
            let target = match (&*path[0], steps_up) {
                ("crate", _) => path[1..].to_vec(),
                (_, 0) => continue,
                _ => [&module[..module.len() - steps_up], &path[steps_up..]].concat(),
            };
            let shared = module
                .iter()
                .zip(&target)
                .take_while(|(a, b)| a == b)
                .count();
            if shared == module.len() {
                continue;
            }
            let imported = target
                .get(..=shared)
                .filter(|imported| sources.contains_key(*imported));
            let imported = imported
                .unwrap_or_else(|| panic!("{module:?} takes {path:?} from a module above it"));
            graph
                .entry(module[..=shared].to_vec())
                .or_default()
                .insert(imported.to_vec());
        }
    }
    graph
}

/// The modules that are in a cycle, or that import from one.
fn entangled(mut graph: Graph) -> Vec<Module> {
    loop {
        let left = BTreeSet::from_iter(graph.keys().cloned());
        graph.retain(|_, imported| !imported.is_disjoint(&left));
        if graph.len() == left.len() {
            return graph.into_keys().collect();
        }
    }
}

#[test]
fn no_module_is_in_an_import_cycle() {
    for library in ["core", "sdk"] {
        let graph = imports(&sources(library));
        assert!(
            graph.len() > 40,
            "only {} modules of {library} were read",
            graph.len()
        );
        assert_eq!(entangled(graph), [] as [Module; 0], "{library}");
    }
}

#[test]
fn a_cycle_would_be_found() {
    let mut sources = sources("core");
    let lowest = vec!["primitives".to_owned(), "day".to_owned()];
    *sources.get_mut(&lowest).unwrap() += "fn planted(_: crate::audit::Audit) {}";
    assert!(entangled(imports(&sources)).contains(&lowest[..1].to_vec()));
}

#[test]
fn each_layer_imports_only_from_those_that_are_declared_before_it() {
    for library in ["core", "sdk"] {
        let sources = sources(library);
        let root = syn::parse_file(&sources[&Vec::new()]).unwrap();
        let name = |item: &Item| match item {
            Item::Mod(module) => Some(module.ident.to_string()),
            _ => None,
        };
        let layers = Vec::from_iter(root.items.iter().filter_map(name));
        let height = |module: &Module| layers.iter().position(|layer| *layer == module[0]);
        for (module, imported) in imports(&sources) {
            for other in imported {
                assert!(
                    height(&other) <= height(&module),
                    "{module:?} imports {other:?}"
                );
            }
        }
    }
}

#[test]
fn no_library_names_a_flag() {
    // A letter tells its seller which command to run, whatever has written it.
    let is_letter = |module: &Module| module.last().is_some_and(|name| name == "letter");
    for (module, code) in LIBRARIES
        .into_iter()
        .flat_map(sources)
        .filter(|(module, _)| !is_letter(module))
    {
        let mut after_dashes = code
            .split([' ', '"', '`'])
            .filter_map(|word| word.strip_prefix("--"));
        let flag = after_dashes.find(|rest| rest.starts_with(char::is_alphabetic));
        assert_eq!(flag, None, "{module:?}");
    }
}

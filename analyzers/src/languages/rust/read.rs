//! Reads imports from Rust syntax trees. A `use` tree becomes one import for each leaf.

use tree_sitter::Node;

use crate::extract::{children, field_text, text_of};
use crate::facts::{Form, GLOB, Import, Name, Site, Visibility};
use crate::parse;

/// Every leaf repeats its prefix, so this bounds the memory that one statement can take.
const MAX_PATH_BYTES: usize = 1024;

pub(super) fn read(node: Node, text: &[u8], imports: &mut Vec<Import>) -> bool {
    let (form, field) = match node.kind() {
        "use_declaration" => (Form::Use, "argument"),
        "extern_crate_declaration" => (Form::Crate, "name"),
        "mod_item" if node.child_by_field_name("body").is_some() => (Form::InlineModule, "name"),
        "mod_item" => (Form::Module, "name"),
        _ => return false,
    };
    let Some(subject) = node.child_by_field_name(field) else { return true };
    let visibility = visibility(node, text);
    if form == Form::Use {
        leaves(subject, text, "", None, &mut |leaf| imports.push(Import { visibility, ..leaf }));
        return true;
    }
    let import = Import::new(path_text(subject, text), Site::of(subject));
    let names = if form == Form::Crate {
        let alias = field_text(node, "alias", text);
        [Name { imported: import.specifier.clone(), alias, site: import.site }].into()
    } else {
        locations(node, text)
    };
    imports.push(Import { form, names, visibility, ..import });
    form != Form::InlineModule
}

pub(super) fn visibility(item: Node, text: &[u8]) -> Visibility {
    let modifier = item.child(0).filter(|it| it.kind() == "visibility_modifier");
    match modifier.map(|it| path_text(it, text)).as_deref() {
        None | Some("pub(self)") => Visibility::Private,
        Some("pub(super)") => Visibility::Parent,
        Some("pub") => Visibility::Public,
        Some(_) => Visibility::Crate,
    }
}

fn path_text(node: Node, text: &[u8]) -> String {
    let mut path = text_of(node, text).into_owned();
    path.retain(|c| !c.is_whitespace());
    if path.contains('#') { path.replace("r#", "") } else { path }
}

/// The specifier of a leaf is its whole path, less a final `self` or `*`. Its site is that of the
/// module which it is taken from; `list` is the site of the path before the enclosing braces.
fn leaves(node: Node, text: &[u8], prefix: &str, list: Option<Site>, add: &mut dyn FnMut(Import)) {
    let extended = |path: Option<Node>| match path.map(|it| path_text(it, text)) {
        Some(path) if prefix.is_empty() => path,
        Some(path) if path != "self" => [prefix, "::", &path].concat(),
        _ => prefix.to_owned(),
    };
    let (path, alias) = match node.kind() {
        _ if prefix.len() > MAX_PATH_BYTES || node.is_error() => return,
        "use_list" => {
            return children(node).into_iter().for_each(|it| leaves(it, text, prefix, list, add));
        }
        "scoped_use_list" => {
            let path = node.child_by_field_name("path");
            if let Some(inner) = node.child_by_field_name("list") {
                leaves(inner, text, &extended(path), path.map(Site::of).or(list), add);
            }
            return;
        }
        "use_as_clause" => (node.child_by_field_name("path"), node.child_by_field_name("alias")),
        "use_wildcard" => (node.named_child(0), None),
        _ => (Some(node), None),
    };
    let specifier = extended(path);
    let is_glob = node.kind() == "use_wildcard";
    let imported = if is_glob { GLOB } else { specifier.rsplit(':').next().unwrap_or_default() };
    let own = Site::of(path.unwrap_or(node));
    let alias = alias.map(|alias| path_text(alias, text).into());
    let names = [Name { imported: imported.into(), alias, site: own }].into();
    let is_scoped = path.is_some_and(|path| path.kind() == "scoped_identifier");
    let site = list.filter(|_| !is_scoped).unwrap_or(own);
    add(Import { names, ..Import::new(specifier, site) });
}

/// Where a module may be: its `path` attributes, and unless one always holds, the usual place as
/// an empty name.
pub(super) fn locations(module: Node, text: &[u8]) -> Box<[Name]> {
    let name = |imported, site| Name { imported, alias: None, site };
    let mut locations = Vec::new();
    let before = parse::above(module, Node::prev_named_sibling);
    let items = before.take_while(|it| it.is_extra() || it.kind() == "attribute_item");
    for attribute in items.filter_map(|item| item.named_child(0)) {
        let key = attribute.named_child(0).map(|key| text_of(key, text));
        let is_plain = key.as_deref() == Some("path");
        if !is_plain && key.as_deref() != Some("cfg_attr") {
            continue;
        }
        let mut groups = vec![attribute];
        while let Some(group) = groups.pop() {
            let tokens = children(group);
            for pair in tokens.windows(2).filter(|pair| text_of(pair[0], text) == "path") {
                let content = pair[1].named_child(0).filter(|it| it.kind() == "string_content");
                locations.extend(content.map(|it| name(text_of(it, text).into(), Site::of(it))));
            }
            groups.extend(tokens.into_iter().filter(|token| token.kind() == "token_tree"));
        }
        if is_plain {
            return locations.into();
        }
    }
    locations.push(name("".into(), Site::default()));
    locations.into()
}

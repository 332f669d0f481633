//! The OpenCode plugin, called in Node as each version of OpenCode calls it.

use acc_tests::tool;

use crate::fixture::*;

#[test]
fn the_plugin_serves_both_versions_of_opencode() {
    let Some(node) = tool("node", "node") else { return };
    for version in ["1", "2"] {
        let main = shop();
        main.acc("claim src/auth --worker ada").ok();
        main.acc("setup opencode").ok();
        let home = main.sandbox.folder("home");
        home.write("plugin.mjs", home.read("config/opencode/plugins/acc-lsp.js"));
        home.write("opencode.mjs", include_str!("opencode.mjs"));
        let output = main.command(&node).arg(home.path("opencode.mjs")).arg(version).output();
        assert!(output.as_ref().unwrap().status.success(), "{output:#?}");
        assert_eq!(main.claims(), ["ada src/auth"]);
    }
}

//! Pointer files that lead in a ring.

use crate::fixture::shop;

#[test]
fn the_mark_of_a_copy_does_nothing_in_a_project() {
    let main = shop();
    main.acc("claim src/auth --worker ada").ok();
    let (claims, other) = (main.claims(), main.sandbox.folder("other"));
    other.write(".acc-copy", main.root.to_str().unwrap());
    for named in [&main, &other] {
        main.write(".acc-copy", named.root.to_str().unwrap());
        assert_eq!(main.claims(), claims);
    }
}

#[test]
fn bare_repositories_whose_worktrees_name_each_other_get_an_answer() {
    let main = shop();
    let bare = ["a", "b"].map(|name| {
        let bare = main.sandbox.folder(&format!("{name}.git"));
        bare.git(&["clone", "--quiet", "--bare", main.root.to_str().unwrap(), "."]);
        bare.git(&["worktree", "add", "--quiet", &format!("../{name}"), "main"]);
        bare
    });
    main.write("../a/.git", format!("gitdir: {}", bare[1].root.display()));
    main.write("../b/.git", format!("gitdir: {}", bare[0].root.display()));
    bare[0].acc("agents").ok();
}

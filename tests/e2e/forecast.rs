//! ACC106, ACC107 and `conflicts`: what will go wrong when two checkouts' changes meet.

use std::collections::BTreeSet;

use acc_tests::{CONFIG, Checkout, Sandbox, each, json};

use crate::fixture::*;

const CONNECT: &str = "export function connect(url: string): number {\n  return url.length;\n}\n";

fn pair_in(main: &Checkout) -> (Checkout, Checkout) {
    (main.worktree("ada"), main.worktree("bob"))
}

/// Each open conflict as `CODE KIND`.
fn conflicts(checkout: &Checkout) -> Vec<String> {
    let open = checkout.acc("conflicts").ok();
    let kinds = each(&open["conflicts"], "kind").into_iter();
    each(&open["conflicts"], "code")
        .iter()
        .zip(kinds)
        .map(|(code, kind)| format!("{code} {kind}"))
        .collect()
}

/// The files that git cannot merge, once both sides have committed.
fn unmergeable(ada: &Checkout, bob: &Checkout) -> Option<BTreeSet<String>> {
    [ada, bob].iter().for_each(|side| side.commit("Work"));
    let args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "ada", "bob"];
    let output = ada.command("git").args(args).output().unwrap();
    let names = String::from_utf8(output.stdout).unwrap();
    (!output.status.success()).then(|| names.lines().skip(1).map(String::from).collect())
}

#[test]
fn every_kind_of_conflict_is_forecast_as_git_finds_it() {
    let edit = |word: &str, new: &str| format!("sed -i.bak s/{word}/{new}/ $F; rm $F.bak");
    let (two, zwei, three, six) =
        (edit("two", "deux"), edit("two", "zwei"), edit("three", "drei"), edit("six", "sechs"));
    let moved_two = format!("{two}; mv $F src/auth/new.ts");
    let crlf = "awk '{ printf \"%s\\r\\n\", $0 }' $F > new; mv new $F";
    let (unended, bom) = (
        "printf %s \"$(cat $F)\" > new; mv new $F",
        "printf '\\357\\273\\277' | cat - $F > new; mv new $F",
    );
    let cases = [
        (&*two, &*zwei, Some("content")),
        (&two, &three, Some("content")),
        (&two, &six, None),
        (&two, &two, None),
        (crlf, &six, Some("content")),
        (crlf, crlf, None),
        (crlf, "rm $F", Some("delete_modify")),
        (&format!("git config core.autocrlf true; {two}; {crlf}"), &six, None),
        (&format!("echo '*.ts text' > .gitattributes; {crlf}"), &six, None),
        (unended, "echo more >> $F", Some("content")),
        (unended, &six, None),
        (bom, &two, Some("content")),
        (bom, &six, None),
        ("rm $F", &six, Some("delete_modify")),
        ("rm $F", "rm $F", None),
        ("echo a > new.txt", "echo b > new.txt", Some("both_added")),
        ("echo a > new.txt", "echo a > new.txt", None),
        ("mv $F src/auth/new.ts", &six, None),
        (&moved_two, &six, None),
        (&moved_two, &zwei, Some("content")),
        ("mv $F src/auth/new.ts", "rm $F", Some("rename_delete")),
        ("mv $F src/auth/new.ts", "mv $F src/auth/other.ts", Some("both_renamed")),
        (&moved_two, &format!("{six}; mv $F src/auth/new.ts"), None),
        ("rm $F; echo other > src/auth/new.ts", &six, Some("delete_modify")),
        ("echo a > notes", "mkdir notes; echo b > notes/b", Some("file_directory")),
        ("mv src/db src/store", "echo b > src/db/b.txt", Some("moved_directory")),
        ("rm -r src/db", "echo b > src/db/b.txt", None),
    ];
    for (ours, theirs, kind) in cases {
        let (ada, bob) = pair_in(&shop());
        shell(&ada, &format!("F={LOGIN}; {ours}"));
        shell(&bob, &format!("F={LOGIN}; {theirs}"));
        let expected = Vec::from_iter(kind.map(|kind| format!("ACC106 {kind}")));
        assert_eq!(conflicts(&ada), expected, "uncommitted: {ours} | {theirs}");
        assert_eq!(unmergeable(&ada, &bob).is_some(), kind.is_some(), "git: {ours} | {theirs}");
        assert_eq!(conflicts(&bob), expected, "committed: {ours} | {theirs}");
    }
}

#[test]
fn random_edits_conflict_exactly_where_git_says() {
    let mut random = fastrand::Rng::with_seed(106);
    // As in code, most lines are unique and some are everywhere.
    let line = |random: &mut fastrand::Rng| match random.u8(0..10) {
        0 | 1 => "\n".to_owned(),
        2 => "}\n".to_owned(),
        _ => format!("line {}\n", random.u32(..)),
    };
    let files: Vec<(String, Vec<String>)> = (0..600)
        .map(|n| (format!("f{n}.txt"), (0..30).map(|_| line(&mut random)).collect()))
        .collect();
    let main = shop();
    files.iter().for_each(|(path, lines)| main.write(path, lines.concat()));
    main.commit("Add files");
    let (ada, bob) = pair_in(&main);
    for (side, (path, lines)) in
        [&ada, &bob].into_iter().flat_map(|side| files.iter().map(move |file| (side, file)))
    {
        let mut lines = lines.clone();
        for _ in 0..random.u8(1..3) {
            let start = random.usize(0..lines.len());
            let end = lines.len().min(start + random.usize(0..4));
            lines.splice(
                start..end,
                (0..random.usize(0..4)).map(|_| line(&mut random)).collect::<Vec<_>>(),
            );
        }
        side.write(path, lines.concat());
    }
    let forecast = BTreeSet::from_iter(each(&ada.acc("conflicts").ok()["conflicts"], "path"));
    let truth = unmergeable(&ada, &bob).unwrap();
    assert!((100..500).contains(&truth.len()));
    assert_eq!(
        &forecast ^ &truth,
        BTreeSet::new(),
        "forecast {} and git {}",
        forecast.len(),
        truth.len()
    );
}

#[test]
fn a_conflict_shows_on_both_sides_lines_as_it_is_typed() {
    let main = shop();
    let (ada, bob) = pair_in(&main);
    let (mut typist, watcher) = (ada.editor(), bob.editor());
    bob.write(LOGIN, format!("// A\n// B\n{}", bob.read(LOGIN).replace("six", "sechs")));
    typist.open(LOGIN);
    typist.replace(LOGIN, "six", "seis");
    let shown = typist.wait_for_diagnostics(LOGIN, "ACC106", &[6]);
    assert!(shown[0]["message"].as_str().unwrap().contains("worktree `bob`"));
    assert_eq!(
        shown[0]["relatedInformation"][0]["location"]["uri"],
        acc_tests::uri(bob.path(LOGIN))
    );
    watcher.wait_for_diagnostics(LOGIN, "ACC106", &[8]);
    let open = typist.request("acc/conflicts", json!({ "cached": true }));
    assert_eq!(open["conflicts"][0]["id"], shown[0]["data"]["id"]);
    typist.replace(LOGIN, "seis", "sechs");
    watcher.wait_for_diagnostics(LOGIN, "ACC106", &[]);
}

#[test]
fn a_forecast_writes_nothing_to_git_or_a_checkout() {
    let main = shop();
    let (ada, bob) = pair_in(&main);
    ada.replace(LOGIN, "two", "deux");
    bob.replace(LOGIN, "two", "zwei");
    let look = || {
        let mut all = snapshot(&main.sandbox.root);
        all.retain(|path, _| !path.starts_with(main.path(".git/acc")));
        all
    };
    let before = look();
    assert_eq!(conflicts(&main), ["ACC106 content"]);
    assert!(before == look());
}

#[test]
fn a_branch_that_grew_out_of_another_does_not_conflict_with_it() {
    let (ada, bob) = pair_in(&shop());
    ada.replace(LOGIN, "two", "deux");
    ada.commit("Translate");
    bob.git(&["merge", "--quiet", "ada"]);
    bob.replace(LOGIN, "deux", "zwei");
    ada.replace(LOGIN, "six", "sechs");
    assert!(conflicts(&ada).is_empty());
    ada.replace(LOGIN, "deux", "dos");
    assert_eq!(conflicts(&ada), ["ACC106 content"]);
}

#[test]
fn work_that_the_base_has_taken_is_left_out() {
    let main = shop();
    let (ada, bob) = pair_in(&main);
    ada.replace(LOGIN, "two", "deux");
    ada.commit("Translate");
    bob.replace(LOGIN, "two", "zwei");
    assert_eq!(conflicts(&main).len(), 1);
    main.git(&["merge", "--quiet", "--squash", "ada"]);
    main.replace(LOGIN, "seven", "sept");
    main.commit("Squash, and go on");
    assert!(conflicts(&main).is_empty());
}

#[test]
fn an_idle_checkout_is_left_out_until_a_worker_is_there() {
    let (ada, bob) = pair_in(&shop());
    ada.replace(LOGIN, "two", "deux");
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(8 * 24 * 3600);
    std::fs::File::options()
        .write(true)
        .open(ada.path(LOGIN))
        .unwrap()
        .set_modified(long_ago)
        .unwrap();
    bob.replace(LOGIN, "two", "zwei");
    assert!(conflicts(&bob).is_empty());
    ada.acc("claim docs").ok();
    assert_eq!(conflicts(&bob).len(), 1);
}

#[test]
fn a_changed_signature_and_a_new_call_are_shown_to_both_sides() {
    let files =
        [(POOL, CONNECT), (ROUTES, "export {};\n"), (CONFIG, "multi_agent: {enabled: true}\n")];
    let (ada, bob) = pair_in(&Sandbox::default().repository("shop", &files));
    let (mut changer, mut user) = (ada.editor(), bob.editor());
    bob.write(
        ROUTES,
        "import { connect } from \"../db/pool\";\n\nexport const db = connect(\"x\");\n",
    );
    changer.open(POOL);
    changer.replace(POOL, "url: string", "url: string, tries: number");

    let on_use = user.wait_for_diagnostics(ROUTES, "ACC107", &[3]);
    let message = on_use[0]["message"].as_str().unwrap();
    assert!(
        message.contains("connect(url: string)") && message.contains("tries: number"),
        "{message}"
    );
    let on_definition = changer.wait_for_diagnostics(POOL, "ACC107", &[1]);
    let related = &on_definition[0]["relatedInformation"][0]["location"];
    assert_eq!(
        (&related["uri"], &related["range"]["start"]["line"]),
        (&json!(acc_tests::uri(bob.path(ROUTES))), &json!(2))
    );
    changer.save(POOL);
    assert_eq!(lines_of(&bob.check("ACC107")), [3]);
    assert_eq!(conflicts(&bob), ["ACC107 interface"]);

    user.open(ROUTES);
    user.replace(ROUTES, "\"x\"", "\"x\", 3");
    changer.wait_for_diagnostics(POOL, "ACC107", &[]);
}

#[test]
fn a_change_inside_a_claim_is_a_conflict_too() {
    let (main, _ada) = claimed_shop();
    main.worktree("bob").replace(LOGIN, "two", "zwei");
    assert_eq!(conflicts(&main), ["ACC102 trespass"]);
    assert!(main.acc_text(&["conflicts"]).contains("inside the claim of `ada`"));
}

#[test]
fn squashed_work_stays_out_when_the_base_changes_its_lines_again() {
    let main = shop();
    let (ada, bob) = pair_in(&main);
    ada.replace(LOGIN, "two", "deux");
    ada.commit("Translate");
    main.git(&["merge", "--quiet", "--squash", "ada"]);
    main.commit("Squash");
    main.replace(LOGIN, "deux", "dos");
    main.commit("Translate again");
    bob.git(&["merge", "--quiet", "main"]);
    bob.replace(LOGIN, "dos", "zwei");
    assert!(conflicts(&bob).is_empty());
}

#[test]
fn rewriting_a_shared_commit_brings_the_conflict_out() {
    let (ada, bob) = pair_in(&shop());
    ada.replace(LOGIN, "two", "deux");
    ada.commit("Translate");
    bob.git(&["merge", "--quiet", "ada"]);
    bob.replace(LOGIN, "deux", "zwei");
    bob.commit("Translate again");
    assert!(conflicts(&ada).is_empty());
    ada.git(&["commit", "--quiet", "--amend", "--message", "Reworded"]);
    assert_eq!(conflicts(&ada), ["ACC106 content"]);
}

//! Who chooses the database, and what reaching it takes.

use acc_tests::{CONFIG, Relay, Reply, Sandbox};

use super::*;

const PASSWORD: &str = "s3cret";

#[test]
fn no_committed_file_makes_a_connection() {
    let Some(server) = Postgres::start() else { return };
    let (relay, origin) = (Relay::to(server.port), shop());
    let config = format!(
        "[core]\nbare = false\nworktree = .\n[acc]\nledgerUrl = {}\nproject = x\n",
        relay.url()
    );
    // Git takes this folder for a repository of its own.
    for (path, text) in
        [("HEAD", "ref: refs/heads/main\n"), ("config", &config), ("refs/x", ""), ("objects/x", "")]
    {
        origin.write(&format!("inner/{path}"), text);
    }
    origin.write(&format!("inner/{CONFIG}"), origin.read(CONFIG));
    origin.write(".gitconfig", &config);
    origin.write(".env", format!("ACC_LEDGER_URL={}\n", relay.url()));
    origin.commit("Lure");
    let victim = clone(&origin, "victim");
    victim.git(&["config", "include.path", "absent"]);
    assert_eq!(victim.below("inner").git(&["config", "acc.project"]), "x");
    for root in [".", "inner"] {
        victim.acc(&format!("claim a --worker ada --root {root}")).ok();
    }
    assert_eq!(relay.sent(), "");
}

#[test]
fn the_documented_privileges_will_do_and_no_password_is_shown() {
    let Some(server) = Postgres::start() else { return };
    let url = |role: &str, password: &str| {
        server.url().replace("postgres@", &format!("{role}:{password}@"))
    };
    let doctor = |clone: &Checkout| clone.acc_text(&["doctor"]);
    server.sql(&format!(
        "CREATE ROLE acc LOGIN PASSWORD '{PASSWORD}'; CREATE ROLE dev LOGIN PASSWORD '{PASSWORD}'"
    ));
    let [laptop, desk] = pair(&url("acc", PASSWORD));
    assert!(doctor(&laptop).contains("a schema to create them in"), "{}", doctor(&laptop));
    server.sql("CREATE SCHEMA acc AUTHORIZATION acc");
    assert!(doctor(&laptop).contains("as project `example.invalid/team/shop`; the first claim"));
    assert!(!laptop.path(".git/acc").exists());
    laptop.acc("claim src/auth --worker ada").ok();

    let desk = join(desk, &url("dev", PASSWORD));
    server.sql("GRANT USAGE ON SCHEMA acc TO dev; ALTER ROLE dev SET search_path = acc; GRANT SELECT ON ALL TABLES IN SCHEMA acc TO dev");
    assert!(doctor(&desk).contains("permission denied"), "{}", doctor(&desk));
    desk.acc("claim src/db --worker bob").exits(1).says("permission denied");
    server.sql("GRANT INSERT, UPDATE, DELETE ON acc.acc_records TO dev; GRANT INSERT, DELETE ON acc.acc_commits TO dev; GRANT INSERT ON acc.acc_events TO dev");
    desk.acc("doctor").ok();
    desk.acc("claim src/db --worker bob").ok();

    for wrong in [
        url("acc", "s3cret2"),
        url("acc", "x@s3cret"),
        url("nobody", PASSWORD),
        url("acc", PASSWORD) + "?s3cret=1",
    ] {
        for line in [&["claim", "x", "--worker=a"][..], &["doctor"]] {
            let output = desk
                .acc_command(line)
                .env("ACC_LEDGER_URL", &wrong)
                .env("ACC_LOG", "trace")
                .output()
                .unwrap();
            assert!(!format!("{output:?}").contains(PASSWORD), "{output:?}");
            Reply::from(output).exits(1);
        }
    }
    let files = snapshot(&laptop.path(".git/acc"));
    assert!(files.values().all(|(bytes, _)| !String::from_utf8_lossy(bytes).contains(PASSWORD)));

    server.sql("UPDATE acc.acc_format SET version = 2");
    laptop.acc("claim x --worker ada").exits(1).says("has format 2");
}

#[test]
fn tls_needs_a_trusted_certificate_for_that_host() {
    let Some(mut server) = Postgres::start() else { return };
    let (laptop, port) = (clone(&shop(), "laptop"), server.port);
    let claim = |host: &str, query: &str| {
        let mut claim = laptop.acc_command(&["claim", "src", "--worker=ada"]);
        claim.env("ACC_LEDGER_URL", format!("postgres://postgres@{host}:{port}/postgres?{query}"));
        Reply::from(claim.output().unwrap())
    };
    claim("127.0.0.1", "sslmode=require").exits(1).says("does not support TLS");

    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2";
    for certificate in [
        "-subj /CN=team -keyout ca.key -out ca.pem",
        "-subj /CN=other -keyout other.key -out other.pem",
        "-subj /CN=db -CA ca.pem -CAkey ca.key -keyout data/server.key -out data/server.crt \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let words = request.split(' ').chain(certificate.split_whitespace());
        assert!(server.program("openssl").args(words).output().unwrap().status.success());
    }
    server.sql("ALTER SYSTEM SET ssl = on");
    server.crash();
    server.resume();
    let trusting = |name: &str| format!("sslrootcert={}", server.path(name).display());
    claim("127.0.0.1", "sslmode=require").exits(1).says("certificate");
    claim("127.0.0.1", &trusting("other.pem")).exits(1).says("certificate");
    claim("localhost", &trusting("ca.pem")).exits(1).says("certificate");
    claim("127.0.0.1", &trusting("absent.pem")).exits(1).says("absent.pem");
    claim("127.0.0.1", &trusting("ca.pem")).ok();
}

#[test]
fn a_global_url_leaves_other_repositories_and_the_demo_alone() {
    let Some(server) = Postgres::start() else { return };
    let (relay, other) =
        (Relay::to(server.port), Sandbox::default().repository("other", &[("a", "")]));
    other.git(&["config", "--global", "acc.ledgerUrl", &relay.url()]);
    for line in ["check", "guard", "doctor"] {
        other.acc(line).ok();
    }
    let mut demo = other.acc_command(&["demo", "../demo"]);
    demo.env("ACC_LEDGER_URL", relay.url()).env("ACC_PROJECT", "shop");
    Reply::from(demo.output().unwrap()).ok();
    assert_eq!(relay.sent(), "");
}

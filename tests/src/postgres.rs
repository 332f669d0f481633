//! A real PostgreSQL on loopback, for one test or for a whole run.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::{tool, wait_until_eq};

/// Role `postgres` needs no password. Every other does.
const ACCESS: &str =
    "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n";

/// The server ends with this process, however that ends: the shell's input is then closed.
const KEEPER: &str =
    r#"exec 3<&0; "$@" & server=$!; (read -r _ <&3; kill -QUIT $server) & wait $server"#;

pub struct Postgres {
    bin: PathBuf,
    dir: TempDir,
    pub port: u16,
    server: Option<Child>,
}

/// The URL that every sandbox's repositories use, if `ACC_TEST_LEDGER` is `postgres`.
pub fn ledger_url() -> Option<&'static str> {
    static SHARED: LazyLock<Option<(Postgres, String)>> = LazyLock::new(|| {
        std::env::var("ACC_TEST_LEDGER").ok().filter(|name| name == "postgres")?;
        let server = Postgres::start_with("fsync = off").expect("PostgreSQL was asked for");
        let url = server.url();
        Some((server, url))
    });
    SHARED.as_ref().map(|(_, url)| url.as_str())
}

impl Postgres {
    /// `None` if it is not installed, which has been announced.
    pub fn start() -> Option<Self> {
        Self::start_with("")
    }

    pub fn start_with(settings: &str) -> Option<Self> {
        let bin = tool("postgres", "postgres")?.parent()?.to_owned();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut new =
            Self { bin, dir: TempDir::with_prefix("acc-postgres-").unwrap(), port, server: None };
        let init = ["--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync", "data"];
        succeed(new.unprivileged(new.bin.join("initdb")).args(init));
        fs::write(new.path("data/pg_hba.conf"), ACCESS).unwrap();
        let common =
            "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nmax_connections = 500";
        fs::write(
            new.path("data/postgresql.conf"),
            format!("port = {port}\n{common}\n{settings}\n"),
        )
        .unwrap();
        new.resume();
        Some(new)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// A program of the installation, such as `openssl`, to run in the server's directory.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.bin.join(name));
        command.current_dir(&self.dir);
        command
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        let options = ["--no-psqlrc", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"];
        succeed(self.program("psql").args(options).args(["--command", sql, &self.url()]))
    }

    /// Stops it as a power cut would, with no checkpoint and no word to its clients.
    pub fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            drop(server.stdin.take());
            server.wait().unwrap();
        }
    }

    pub fn resume(&mut self) {
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut command = self.unprivileged("sh");
        command.args(["-c", KEEPER, "sh"]).arg(self.bin.join("postgres")).args(["-D", "data"]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log);
        self.server = Some(command.spawn().unwrap());
        let is_ready = || self.program("pg_isready").args(["--dbname", &self.url()]).output();
        wait_until_eq(|| is_ready().unwrap().status.success(), true);
    }

    /// PostgreSQL refuses to run as root. In a user namespace, root is nobody and keeps its files.
    fn unprivileged(&self, program: impl AsRef<Path>) -> Command {
        let is_root = succeed(Command::new("id").arg("-u")) == "0";
        let mut command =
            Command::new(if is_root { Path::new("unshare") } else { program.as_ref() });
        if is_root {
            command.arg("--user").arg(program.as_ref());
        }
        command.current_dir(&self.dir);
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:#?}");
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

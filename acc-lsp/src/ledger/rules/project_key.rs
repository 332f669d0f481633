//! What tells the clones of one repository from those of another.

/// Returns one key for every spelling of a remote: `example.org/team/app`. It has none for a path
/// or a loopback address, which means something else on each machine.
pub fn project_id(remote: &str) -> Option<String> {
    let remote = remote.trim().to_lowercase();
    let (authority, path) = match remote.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split(['?', '#']).next()?.split_once('/')?,
        // Git takes this form for SSH only with no slash before the colon.
        None => remote.split_once(':').filter(|(host, _)| !host.contains(['/', '\\']))?,
    };
    let address = authority.rsplit('@').next()?;
    let is_port = |(_, port): &(&str, &str)| port.bytes().all(|byte| byte.is_ascii_digit());
    let host = address.rsplit_once(':').filter(is_port).map_or(address, |(host, _)| host);
    let is_local =
        host.len() < 2 || ["localhost", "[::1]"].contains(&host) || host.starts_with("127.");
    // An `@` here is left of credentials that were not escaped.
    if is_local || path.contains('@') {
        return None;
    }
    // The big hosts serve SSH on port 443 under these names, and Azure has paths of its own for it.
    let host =
        ["ssh.", "altssh.", "www."].iter().fold(host, |host, it| host.trim_start_matches(it));
    let is_noise = |part: &str| host == "dev.azure.com" && ["v3", "_git"].contains(&part);
    let path = path.trim_end_matches('/').trim_end_matches(".git");
    let parts = path.split('/').filter(|part| !part.is_empty() && !is_noise(part));
    Some(Vec::from_iter([host].into_iter().chain(parts)).join("/"))
}

#[cfg(test)]
mod tests {
    use super::project_id;

    #[test]
    fn every_spelling_of_a_remote_is_one_project() {
        for remote in [
            "git@example.org:team/app.git",
            "example.org:/team/app",
            "ssh://git@example.org:2222/team/app.git/",
            "ssh://git@ssh.example.org:443/team/app.git",
            "https://example.org/team/app",
            "HTTPS://ada:p%40ss@Example.org:8443/Team/App.git?token=secret",
            "https://ada:p@ss@example.org//team/app/.git",
        ] {
            assert_eq!(project_id(remote).as_deref(), Some("example.org/team/app"), "{remote}");
        }
        assert_eq!(
            project_id("git@ssh.dev.azure.com:v3/org/team/app"),
            project_id("https://org@dev.azure.com/org/team/_git/app")
        );
        assert_ne!(project_id("example.org:team/app"), project_id("example.org:team/app2"));
    }

    #[test]
    fn a_remote_that_only_this_machine_knows_is_none() {
        for remote in [
            "/srv/app.git",
            "../app",
            "./a:b",
            r"C:\app",
            "file:///srv/app",
            "http://127.0.0.1:8080/app",
            "git@localhost:app",
            "https://ada:pa/ss@example.org/app",
        ] {
            assert_eq!(project_id(remote), None, "{remote}");
        }
    }
}

//! One request, and the transactions that it makes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::caller::{Caller, CallerKind};
use super::rules::checkouts::Checkout;
use super::rules::notices::Notice;
use super::rules::workers::Worker;
use super::rules::{checkouts, claims, notices, rank, team, workers};
use super::worktrees;
use crate::common::diagnostics::{Code, Diagnostic};
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::common::time::Time;
use crate::config::Policy;
use crate::ledger::rules::events::RequestInfo;
use crate::ledger::rules::policy::record_policy;
use crate::ledger::rules::records::{Filter, State};
use crate::ledger::rules::replies;
use crate::platform;
use crate::project::Project;
use crate::project::scope_parser::ScopeParser;
use crate::project::upkeep::Needs;

/// The caller of a write.
pub struct Actor {
    pub worker: Worker,
    pub checkout: Checkout,
}

/// The caller of a read, who may be unknown.
pub struct Viewer {
    pub worker: Option<Worker>,
    pub checkout: Option<Checkout>,
}

impl Viewer {
    pub fn worker_id(&self) -> Option<workers::WorkerId> {
        self.worker.as_ref().map(|worker| worker.id)
    }

    pub fn checkout_id(&self) -> Option<checkouts::CheckoutId> {
        self.checkout.as_ref().map(|checkout| checkout.id)
    }
}

pub struct Call<'a> {
    pub project: &'a Project,
    pub caller: Caller,
    pub diagnostics: Vec<Diagnostic>,
    pub notices: Vec<Notice>,
    /// A hash of what is asked, for a request that has an id.
    pub request: u64,
    policy: Option<Option<Policy>>,
}

impl<'a> Call<'a> {
    pub fn new(project: &'a Project, caller: &Caller) -> Self {
        Self {
            project,
            caller: caller.clone(),
            diagnostics: Vec::new(),
            notices: Vec::new(),
            request: 0,
            policy: None,
        }
    }

    /// Starts a call under a policy that has already been read.
    pub fn under(project: &'a Project, caller: &Caller, policy: Policy) -> Self {
        Self { policy: Some(Some(policy)), ..Self::new(project, caller) }
    }

    /// The policy in force, the same throughout the call.
    pub fn policy(&mut self) -> Result<Option<Policy>> {
        if self.policy.is_none() {
            self.policy = Some(self.project.policy()?);
        }
        Ok(self.policy.clone().flatten())
    }

    pub fn scope_parser(&self) -> ScopeParser<'_> {
        ScopeParser::new(
            &self.project.location,
            self.caller.cwd.as_deref().unwrap_or(self.project.root()),
        )
    }

    /// A file that the caller names, which may lie outside the project.
    pub fn locate(&self, file: &Path) -> PathBuf {
        match self.caller.unnamed {
            CallerKind::Shell { .. } => file.to_owned(),
            _ => self.caller.cwd.as_deref().unwrap_or(self.project.root()).join(file),
        }
    }

    /// A path from the root that is on disk.
    pub fn existing_path(&self, written: &str) -> Result<String> {
        let path = self.scope_parser().path(written)?;
        match self.project.root().join(&path).exists() {
            true => Ok(path),
            false => Err(Error::usage(format!("`{path}` does not exist"))),
        }
    }

    /// Brings the ledger up to date as far as `needs` says.
    pub fn refresh(&mut self, needs: &Needs) -> Result<()> {
        match needs {
            Needs::Nothing => Ok(()),
            _ => (self.project.upkeep.refresh)(self.project, &self.enabled_policy()?, needs),
        }
    }

    pub fn require_coordinator(&self, action: &str) -> Result<()> {
        let has_roles = self.policy.iter().flatten().any(|policy| !policy.roles.is_empty());
        let hint = match has_roles {
            true => "A person, or a worker with a coordinator's role, can pass --as-coordinator.",
            false => "Pass --as-coordinator. It is logged, and whoever loses something is told.",
        };
        match self.caller.as_coordinator {
            true => Ok(()),
            false => Err(Error::refused(format!("Only a coordinator may {action}")).hint(hint)),
        }
    }

    /// Where there are roles, refuses `--as-coordinator` to those who are none. A hooked agent goes
    /// on without it, since it needs no flag over its own sub-agents.
    pub fn check_rank(&mut self) -> Result<()> {
        if !self.caller.as_coordinator {
            return Ok(());
        }
        let policy = self.policy()?.filter(|policy| !policy.roles.is_empty());
        let (Some(policy), project, caller) = (policy, self.project, &mut self.caller) else {
            return Ok(());
        };
        caller.as_coordinator = false;
        caller.as_coordinator = project.ledger.read(&policy, |state| {
            if caller.outranks(project, state)? {
                return Ok(true);
            }
            match caller.viewer(project, state)?.worker {
                Some(me) if rank::is_hooked(state, me.id)? => Ok(false),
                _ => Err(Error::refused(
                    "This repository has roles, and yours is not a coordinator's",
                )
                .hint("Ask a coordinator or a person, or leave --as-coordinator out.")),
            }
        })?;
        Ok(())
    }

    /// Runs `write` in one transaction as the caller, who must have a name. With a request id that
    /// the ledger has seen, it gives the first answer again instead.
    pub fn write<T: Serialize + DeserializeOwned>(
        &mut self,
        write: impl FnOnce(&mut State, &Actor) -> Result<T>,
    ) -> Result<T> {
        let (request_id, request) = (self.caller.request_id.clone(), self.request);
        let mut at = Time::default();
        let output = self.transact(true, |state, worker, checkout| {
            at = state.skew.to_local(state.now);
            let worker = worker.ok_or_else(|| {
                Error::usage("Nothing says which worker this is")
                    .hint("Pass --worker NAME or set ACC_WORKER, with one name for each agent.")
            })?;
            let actor = Actor { worker, checkout };
            let Some(id) = request_id else { return write(state, &actor) };
            let id = format!("{}:{}", actor.worker.id, text::name("request id", &id)?);
            replies::once(state, id, request, |state| write(state, &actor))
        })?;
        // A script may write a file at once, and that must be dated after the grant or release.
        // A model takes far longer than that to act.
        if !matches!(self.caller.unnamed, CallerKind::Hook(_) | CallerKind::Tool { .. }) {
            platform::outwait_file_clock(at.into());
        }
        Ok(output)
    }

    /// Runs a write that gives the caller nothing to hold, and so needs no name.
    pub fn administer<T: Serialize + DeserializeOwned>(
        &mut self,
        write: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        if self.caller.request_id.is_some() {
            return self.write(|state, _| write(state));
        }
        let as_coordinator = self.caller.as_coordinator;
        self.transact(false, |state, _, _| {
            state.cause.as_coordinator = as_coordinator;
            write(state)
        })
    }

    /// Runs `read` as the caller. Asking is activity too: it renews leases and delivers notices.
    pub fn read<T>(&mut self, read: impl FnOnce(&State, &Viewer) -> Result<T>) -> Result<T> {
        if !self.project.ledger.exists() {
            let nobody = Viewer { worker: None, checkout: None };
            return self.project.ledger.read(&self.enabled_policy()?, |state| read(state, &nobody));
        }
        // A person's editor or board shows what was last known. An agent must not act on that.
        let (project, policy) = (self.project, self.enabled_policy()?);
        if matches!(self.caller.unnamed, CallerKind::Person(_) | CallerKind::Onlooker)
            && project.ledger.outage().is_some()
        {
            let caller = &self.caller;
            return project
                .ledger
                .peek(&policy, |state| read(state, &caller.viewer(project, state)?));
        }
        let viewer = self.transact(false, |_, worker, checkout| {
            Ok(Viewer { worker, checkout: Some(checkout) })
        })?;
        // A read may parse files and ask git, which must hold up no writer.
        project.ledger.peek(&policy, |state| read(state, &viewer))
    }

    /// Keeps the notices for the caller's next request, when nobody will read this answer.
    pub fn put_notices_back(&mut self) -> Result<()> {
        if self.notices.is_empty() {
            return Ok(());
        }
        self.project.ledger.write(&self.enabled_policy()?, |state| {
            let Some(me) = self.caller.viewer(self.project, state)?.worker_id() else {
                return Ok(());
            };
            self.notices.drain(..).try_for_each(|Notice { kind, scope, message }| {
                notices::tell(state, me, kind, scope, message)
            })
        })
    }

    pub fn enabled_policy(&mut self) -> Result<Policy> {
        self.policy()?.ok_or_else(|| Error::refused("Multi-agent mode is off").code(Code::ACC105))
    }

    fn transact<T>(
        &mut self,
        enrols: bool,
        run: impl FnOnce(&mut State, Option<Worker>, Checkout) -> Result<T>,
    ) -> Result<T> {
        let policy = self.enabled_policy()?;
        let (project, caller) = (self.project, &self.caller);
        if project.location.tree.name != checkouts::MAIN && project.ledger.exists() {
            let lapsing = project.ledger.peek(&policy, |state| {
                Ok(caller.viewer(project, state)?.worker.filter(|me| me.may_have_lapsed(state.now)))
            })?;
            if let Some(me) = lapsing {
                (project.upkeep.refresh)(project, &policy, &Needs::LeasesOf(me.id))?;
            }
        }
        if caller.name.is_none()
            && matches!(caller.unnamed, CallerKind::Shell { at_terminal: true })
        {
            project.person();
        }
        let (output, notices) = project.ledger.write(&policy, |state| {
            record_policy(state)?;
            let checkout = worktrees::register(state, &project.location.tree)?;
            let worker = arrive(state, project, caller, enrols)?;
            // A worker that was removed still gets the notice which says so.
            let id = worker.as_ref().map(|worker| worker.id);
            let worker = worker.filter(|worker| !worker.left);
            match state.count::<Checkout>(Filter::All)? {
                1 => claims::settle(state)?,
                _ => drop(worktrees::drop_removed(state, &project.location)?),
            }
            let output = run(state, worker, checkout)?;
            if state.changed {
                claims::settle(state)?;
            }
            let notices = id.filter(|_| caller.takes_notices).map(|id| notices::take(state, id));
            Ok((output, notices.transpose()?.unwrap_or_default()))
        })?;
        self.notices.extend(notices);
        Ok(output)
    }
}

fn arrive(
    state: &mut State,
    project: &Project,
    caller: &Caller,
    enrols: bool,
) -> Result<Option<Worker>> {
    static REQUESTS: AtomicU64 = AtomicU64::new(1);
    let Some((name, is_person)) = caller.identify(project, state)? else { return Ok(None) };
    let fresh_id = || {
        format!(
            "{:x}-{:x}-{}",
            state.now.0,
            std::process::id(),
            REQUESTS.fetch_add(1, Ordering::Relaxed)
        )
    };
    let request_id = caller.request_id.clone().unwrap_or_else(fresh_id);
    let known = workers::named(state, &name)?;
    if let Some(machine) = known.as_ref().and_then(|worker| worker.machine.as_ref()) {
        return Err(Error::refused(format!("`{name}` can act only on `{}`", machine.name))
            .hint("Use a name of your own. With --as-coordinator you can release its claims."));
    }
    let known = known.filter(|worker| !worker.left);
    let worker = Some(known.as_ref().map_or(&name, |known| &known.name).clone());
    state.cause = RequestInfo { worker, as_coordinator: caller.as_coordinator, request_id };
    let worker = match known {
        Some(known) => workers::touch(state, &known, state.now)?,
        None if enrols => {
            let worker = workers::enrol(state, &name)?;
            caller.enrolled(project, state, worker.id)?;
            worker
        }
        None => return workers::named(state, &name),
    };
    let worker = rank::follow_config(state, worker)?;
    if is_person && !worker.person {
        return workers::update(state, worker.id, |worker| worker.person = true).map(Some);
    }
    Ok(Some(worker))
}

/// Tells those who cannot see the workers here that they still run, when that is due.
pub fn heartbeat(project: &Project, policy: &Policy) -> Result<()> {
    if !project.ledger.peek(policy, team::heartbeat_due)?.is_empty() {
        project.ledger.write(policy, team::heartbeat)?;
    }
    Ok(())
}

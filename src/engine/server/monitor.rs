//! Watching a process's heartbeats, or its files, for signs of life.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::Call;
use super::quota::Charge;
use crate::abi::*;
use crate::engine::events::{check_event, in_range};
use crate::engine::{Body, Engine, LinkId, Timer};
use crate::sys::file_traits::{self, FileTraits};
use crate::sys::rights::{self, Ids};
use crate::types::{
    Array, Directives, Info, Map, Result, Status, Text, Value, as_path, key, limits, support,
};
use crate::wire::{Answer, Event, Header, Request, tag};

const TRAITS: [&[u8]; 3] = [key::MONITOR_FILE_SIZE, key::MONITOR_FILE_ACCESS, key::MONITOR_FILE_MODIFY];
/// Directives that point a monitor beyond the requester and its node, which only the host can see.
const ELSEWHERE: [&[u8]; 4] = [
    key::MONITOR_TARGET_PROCS,
    key::MONITOR_TARGET_PIDS,
    key::MONITOR_TARGET_NODES,
    key::MONITOR_TARGET_NODEIDS,
];

/// Each file's watched traits; `None` for a file that is not there.
type Sample = Vec<Option<FileTraits>>;

struct Files {
    paths: Vec<Text>,
    /// Which of [`TRAITS`] count.
    traits: [bool; 3],
    rights: Ids,
}

impl Files {
    fn sample(&self) -> Result<Sample> {
        let watched = |all: FileTraits| {
            std::array::from_fn(|index| if self.traits[index] { all[index] } else { (0, 0) })
        };
        let sample = |path: &Text| Ok(file_traits::of(as_path(path))?.map(watched));
        rights::act_as(self.rights, || self.paths.iter().map(sample).collect())
            .or(Err(Status::NO_PERMISSIONS))?
    }
}

struct Monitor {
    name: Option<Text>,
    /// `None` for heartbeats.
    files: Option<Arc<Files>>,
    last_sample: Sample,
    has_beaten: bool,
    period: Duration,
    allowed_misses: u64,
    misses: u64,
    alert: Arc<Event>,
    timer: Option<Timer>,
    /// The alert keeps parts of the request.
    _charge: Option<Charge>,
}

#[derive(Default)]
pub(super) struct Monitors {
    by_link: Map<LinkId, BTreeMap<u64, Monitor>>,
    last_id: u64,
}

fn watched_files(monitor: &Info, info: &[Info], rights: Ids) -> Result<Files> {
    let (names, chosen) = match &*monitor.key {
        key::MONITOR_FILE => (Some(&monitor.value), None),
        _ => (info.find(key::MONITOR_TARGET_FILES), monitor.value.as_infos()),
    };
    let names = match names.ok_or(Status::BAD_PARAM)? {
        Value::Array(Array::Values(_, names)) => names,
        name => std::slice::from_ref(name),
    };
    let path = |name: &Value| {
        name.as_text().filter(|path| (1..libc::PATH_MAX as usize).contains(&path.len())).cloned()
    };
    let paths = names.iter().map(path).collect::<Option<Vec<_>>>();
    let paths = paths
        .filter(|paths| (1..=limits::MONITORS_PER_PEER).contains(&paths.len()))
        .ok_or(Status::BAD_PARAM)?;
    let traits = TRAITS
        .map(|key| chosen.is_some_and(|chosen| chosen.find(key).is_some()) || info.flag(key) == Ok(true));
    Ok(Files { paths, traits: if traits.contains(&true) { traits } else { [true; 3] }, rights })
}

impl Monitor {
    fn new(Call { caller, charge, .. }: &Call, monitor: &Info, code: Status, info: &[Info]) -> Result<Self> {
        let (period, drops, usual_code, files) = if monitor.is(key::MONITOR_HEARTBEAT) {
            (key::MONITOR_HEARTBEAT_TIME, key::MONITOR_HEARTBEAT_DROPS, PMIX_MONITOR_HEARTBEAT_ALERT, None)
        } else {
            let files = watched_files(monitor, info, (caller.uid, caller.gid))?;
            (
                key::MONITOR_FILE_CHECK_TIME,
                key::MONITOR_FILE_DROPS,
                PMIX_MONITOR_FILE_ALERT,
                Some(files.into()),
            )
        };
        info.refuse_unhandled(support::MONITOR)?;
        let is_echoed = |info: &&Info| {
            matches!(&*info.key, key::MONITOR_ID | key::MONITOR_APP_CONTROL | key::EVENT_CUSTOM_RANGE)
        };
        let affected = Info::new(key::EVENT_AFFECTED_PROC, caller.proc.clone());
        let alert = Event {
            code: if code == Status::SUCCESS { Status(usual_code) } else { code },
            source: caller.proc.clone(),
            range: info.integer(key::RANGE)?.unwrap_or(PMIX_RANGE_NAMESPACE),
            info: info.iter().filter(is_echoed).cloned().chain([affected]).collect(),
        };
        check_event(&alert)?;
        let seconds = info.integer::<u32>(period)?.filter(|&seconds| seconds > 0).ok_or(Status::BAD_PARAM)?;
        Ok(Self {
            name: info.text(key::MONITOR_ID)?.cloned(),
            files,
            last_sample: Vec::new(),
            has_beaten: false,
            period: Duration::from_secs(seconds.into()),
            allowed_misses: info.integer::<u32>(drops)?.unwrap_or(0).into(),
            misses: 0,
            alert: alert.into(),
            timer: None,
            _charge: charge.clone(),
        })
    }
}

impl Engine {
    pub(super) fn serve_monitor(&mut self, call: Call, monitor: Info, alert: Status, info: Vec<Info>) {
        let is_local = info.flag(key::MONITOR_LOCAL_ONLY) == Ok(true)
            || ELSEWHERE.iter().all(|key| info.find(key).is_none());
        let is_enabled = self.init_flag(key::SERVER_ENABLE_MONITORING) != Some(false);
        match (call.link().filter(|_| is_enabled && is_local), &*monitor.key) {
            (Some(link), key::MONITOR_HEARTBEAT | key::MONITOR_FILE | key::MONITOR_FILE_CHANGES) => {
                match Monitor::new(&call, &monitor, alert, &info).and_then(|new| Ok((new, info.timeout()?))) {
                    Ok((new, limit)) => self.start_monitor(call, link, new, limit),
                    Err(status) => self.respond(call, Err(status)),
                }
            }
            (Some(link), key::MONITOR_CANCEL) => {
                let name = monitor.value.as_text().cloned();
                let found = self.cancel_monitors(link, name.as_ref());
                if found && name.is_some() {
                    return self.respond(call, Ok(Answer::default()));
                }
                self.ask_host(
                    &call.caller.clone(),
                    Request::Monitor { monitor, alert, info },
                    move |engine, outcome| {
                        let outcome = match outcome {
                            Err(Status::NOT_SUPPORTED) if name.is_some() => Err(Status::NOT_FOUND),
                            Err(Status::NOT_SUPPORTED | Status::NOT_FOUND) if name.is_none() => {
                                Ok(Answer::default())
                            }
                            outcome => outcome,
                        };
                        engine.respond(call, outcome);
                    },
                );
            }
            (Some(link), key::SEND_HEARTBEAT) => {
                self.heartbeat_received(link);
                self.respond(call, Ok(Answer::default()));
            }
            _ => self.relay(call, Request::Monitor { monitor, alert, info }),
        }
    }

    fn start_monitor(&mut self, call: Call, link: LinkId, monitor: Monitor, limit: Option<Duration>) {
        let Monitors { by_link, last_id } = &mut self.server.monitors;
        let held = by_link.entry(link).or_default();
        if held.len() >= limits::MONITORS_PER_PEER {
            return self.respond(call, Err(Status::OUT_OF_RESOURCE));
        }
        if monitor.name.is_some() && held.values().any(|other| other.name == monitor.name) {
            return self.respond(call, Err(Status::EXISTS));
        }
        *last_id += 1;
        let (id, files) = (*last_id, monitor.files.clone());
        held.insert(id, monitor);
        let started = move |engine: &mut Self, sample: Result<Sample>| {
            let outcome = sample.map(|sample| {
                if let Some(monitor) = engine.monitor(link, id) {
                    monitor.last_sample = sample;
                }
                engine.schedule_check(link, id);
                Answer::default()
            });
            if outcome.is_err() {
                engine.server.monitors.by_link.entry(link).and_modify(|held| _ = held.remove(&id));
            }
            engine.respond(call, outcome);
        };
        match files {
            Some(files) => self.in_background(limit, move || files.sample(), started),
            None => started(self, Ok(Vec::new())),
        }
    }

    fn monitor(&mut self, link: LinkId, id: u64) -> Option<&mut Monitor> {
        self.server.monitors.by_link.get_mut(&link)?.get_mut(&id)
    }

    fn schedule_check(&mut self, link: LinkId, id: u64) {
        let Some(period) = self.monitor(link, id).map(|monitor| monitor.period) else { return };
        let timer = self.after(period, move |engine| {
            let Some(monitor) = engine.monitor(link, id) else { return };
            match (monitor.files.clone(), std::mem::take(&mut monitor.has_beaten)) {
                (None, has_beaten) => engine.judge(link, id, has_beaten),
                (Some(files), _) => engine.in_background(
                    None,
                    move || files.sample(),
                    move |engine, sample| engine.judge_files(link, id, sample),
                ),
            }
        });
        if let Some(monitor) = self.monitor(link, id) {
            monitor.timer = Some(timer);
        }
    }

    fn judge_files(&mut self, link: LinkId, id: u64, sample: Result<Sample>) {
        let Some(monitor) = self.monitor(link, id) else { return };
        let is_alive = match sample {
            // The server's own shortage says nothing about the process.
            Err(Status::OUT_OF_RESOURCE) => return self.schedule_check(link, id),
            Err(_) => false,
            Ok(sample) => {
                let earlier = std::mem::replace(&mut monitor.last_sample, sample);
                monitor.last_sample.iter().zip(earlier).all(|(now, earlier)| now.is_some() && *now != earlier)
            }
        };
        self.judge(link, id, is_alive);
    }

    /// There is one alert for each silence, however long it lasts.
    fn judge(&mut self, link: LinkId, id: u64, is_alive: bool) {
        let Some(monitor) = self.monitor(link, id) else { return };
        monitor.misses = if is_alive { 0 } else { monitor.misses + 1 };
        let alert = (monitor.misses == monitor.allowed_misses + 1).then(|| monitor.alert.clone());
        self.schedule_check(link, id);
        let Some(alert) = alert else { return };
        // The source of an event is not otherwise sent it.
        if let Some(body) = alert.encode().ok().filter(|_| in_range(&alert, &alert.source)) {
            self.send(link, Header { peer_index: 0, tag: tag::EVENT }, Body::Own(body));
        }
        if alert.range != PMIX_RANGE_PROC_LOCAL {
            self.pass_to_host(&alert);
            // Slurm ends the job on any event that reaches its handler.
            self.distribute(alert.clone(), alert.info.flag(key::MONITOR_APP_CONTROL) != Ok(true));
        }
    }

    pub(super) fn heartbeat_received(&mut self, link: LinkId) {
        let held = self.server.monitors.by_link.get_mut(&link).into_iter().flat_map(BTreeMap::values_mut);
        for monitor in held {
            monitor.has_beaten = true;
        }
    }

    /// Cancels the peer's monitor of that name, or all of them, and says whether there was one.
    pub(super) fn cancel_monitors(&mut self, link: LinkId, name: Option<&Text>) -> bool {
        let Some(held) = self.server.monitors.by_link.remove(&link) else { return false };
        let (cancelled, kept): (BTreeMap<_, _>, _) =
            held.into_iter().partition(|(_, monitor)| name.is_none() || monitor.name.as_ref() == name);
        if !kept.is_empty() {
            self.server.monitors.by_link.insert(link, kept);
        }
        for monitor in cancelled.values() {
            self.cancel(monitor.timer);
        }
        !cancelled.is_empty()
    }
}

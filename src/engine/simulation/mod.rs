//! Servers and ranks in memory, driven through seeded interleavings and deaths.
//!
//! The clock all but stands still, so nothing is rescued by a timeout. When nothing is left to do,
//! every call has to have been answered once, truthfully, and every living rank has to have ended.

mod host;
mod network;

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::client::{Contact, Wanted};
use super::events::Registration;
use super::server::Listening;
use super::{Action, Done, Engine, Identity, Style};
use crate::abi::*;
use crate::store::ImageBuilder;
use crate::types::{Info, Proc, Result, Status, Value, key};
use crate::wire::{Event, Uri};

const JOB: &str = "job";
const USER: u32 = 1000;

/// The seed, and how many numbers have been drawn.
struct Dice(u64, u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.1 += 1;
        BuildHasherDefault::<DefaultHasher>::default().hash_one((self.0, self.1)) as usize % bound
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }
}

/// Every rank goes through the same steps.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Init,
    /// Of the value for this life, which is known by the number of this step.
    Commit,
    Fence {
        collect: bool,
    },
    Get {
        of_commit: usize,
    },
    Connect,
    Construct,
    Destruct,
    Register,
    Notify,
    Finalize,
}

/// What each call's callback was given, each time that it ran.
type Answers = Arc<Mutex<Vec<Result<()>>>>;

#[derive(Default)]
struct Rank {
    node: usize,
    /// One for each step that it has begun.
    calls: Vec<Answers>,
    /// The steps that had not been answered when it began to finalize.
    overtaken: Vec<usize>,
    killed: bool,
}

impl Rank {
    fn outcome(&self, step: usize) -> Option<Result<()>> {
        self.calls.get(step)?.lock().unwrap().first().copied()
    }
}

struct World {
    dice: Dice,
    script: Vec<Step>,
    nodes: usize,
    /// The servers and then the ranks. `None` is a process that is dead, or between two lives.
    engines: Vec<Option<Engine>>,
    ranks: Vec<Rank>,
    wires: Vec<network::Wire>,
    host: host::Host,
    /// The ranks whose loss a server has reported.
    reported: Vec<Proc>,
}

fn engine(proc: Proc, node: usize, uid: u32) -> Engine {
    let identity = Identity { proc, hostname: format!("node{node}").into(), uid, gid: uid, pid: 1 };
    Engine::new(identity, Arc::default(), Instant::now())
}

fn uri(node: usize) -> Uri {
    Uri::parse(format!("server.{node};tcp4://127.0.0.1:{}", node + 1).as_bytes()).unwrap()
}

fn recorded<T>(answers: &Answers, check: impl FnOnce(T) + Send + 'static) -> Done<T> {
    let answers = answers.clone();
    Done::new(Style::Callback, move |result: Result<T>| answers.lock().unwrap().push(result.map(check)))
}

fn script(dice: &mut Dice, with_groups: bool) -> Vec<Step> {
    let mut steps = Vec::new();
    for _life in 0..=dice.below(3) {
        let of_commit = steps.len() + 1;
        steps.extend([Step::Init, Step::Commit]);
        for _ in 0..dice.below(5) {
            let fence = Step::Fence { collect: dice.one_in(2) };
            steps.extend_from_slice(&match dice.below(6) {
                0 => vec![Step::Connect],
                1 => vec![Step::Register, Step::Notify],
                2 if with_groups => vec![Step::Construct, Step::Destruct],
                3 => vec![fence],
                _ => vec![fence, Step::Get { of_commit }],
            });
        }
        steps.push(Step::Finalize);
    }
    steps
}

impl World {
    fn new(seed: u64) -> Self {
        let mut dice = Dice(seed, 0);
        let (nodes, size) = (1 + dice.below(2), 2 + dice.below(4));
        let on = |node| (0..size).filter(move |rank| rank % nodes == node);
        let lists: Vec<_> = (0..nodes)
            .map(|node| on(node).map(|rank| rank.to_string()).collect::<Vec<_>>().join(","))
            .collect();
        let server = |node| {
            let mut server = engine(uri(node).server, node, 0);
            let (tools, unix, server_tmpdir, system_tmpdir, directives) = Default::default();
            let (uri, public) = (uri(node), uri(node));
            server.start_server(Listening {
                uri,
                public,
                tools,
                unix,
                server_tmpdir,
                system_tmpdir,
                directives,
            });
            let mut builder = ImageBuilder::default();
            builder.add(key::NODE_MAP, &["node0", "node0,node1"][nodes - 1].into()).unwrap();
            builder.add(key::PROC_MAP, &lists.join(";").into()).unwrap();
            let image = builder.finish(&server.store.hostname).unwrap();
            server.register_nspace(&JOB.into(), Some(on(node).count()), image.into()).unwrap();
            for rank in on(node) {
                server.register_client(&Proc::new(JOB, rank as u32), USER, USER, 0);
            }
            let losses = Registration::new(&[PMIX_ERR_LOST_CONNECTION], &[], None).unwrap();
            server.register_handler(losses, Done::new(Style::Callback, drop));
            Some(server)
        };
        Self {
            script: script(&mut dice, nodes == 1),
            dice,
            nodes,
            engines: (0..nodes).map(server).chain((0..size).map(|_| None)).collect(),
            ranks: (0..size).map(|rank| Rank { node: rank % nodes, ..Rank::default() }).collect(),
            wires: Vec::new(),
            host: host::Host::default(),
            reported: Vec::new(),
        }
    }

    /// Begins the rank's next step, if it may. Some steps do not wait for the callback of the one before.
    fn advance(&mut self, number: usize) -> bool {
        let (rank, process) = (&self.ranks[number], self.nodes + number);
        let index = rank.calls.len();
        let Some(&step) = self.script.get(index).filter(|_| !rank.killed) else { return false };
        let previous = index.checked_sub(1).map(|index| (self.script[index], rank.outcome(index)));
        if matches!(previous, Some((Step::Init, Some(Err(_))))) {
            self.kill(process);
            return true;
        }
        let may_overtake = matches!(
            previous,
            Some((Step::Commit | Step::Fence { .. } | Step::Notify | Step::Get { .. }, _))
        ) && !matches!(step, Step::Get { .. });
        if matches!(previous, Some((_, None))) && !(may_overtake && self.dice.one_in(4)) {
            return false;
        }
        let (me, answers) = (Proc::new(JOB, number as u32), Answers::default());
        if step == Step::Init {
            self.engines[process] = Some(engine(me.clone(), rank.node, USER));
        }
        let (engine, group) = (self.engines[process].as_mut().unwrap(), || "group".into());
        match step {
            Step::Init => {
                let unix = self.dice.one_in(2).then(|| "socket".into());
                engine.start_client(
                    Contact { unix, ..Contact::at(uri(rank.node)) },
                    None,
                    recorded(&answers, drop),
                );
            }
            Step::Commit => {
                engine.put(PMIX_GLOBAL, format!("key{index}").into(), me.rank.into());
                engine.commit(recorded(&answers, drop));
            }
            Step::Fence { collect } => engine.fence(
                Vec::new(),
                vec![Info::new(key::COLLECT_DATA, collect)],
                recorded(&answers, drop),
            ),
            Step::Get { of_commit } if previous.is_some_and(|(_, fenced)| fenced == Some(Ok(()))) => {
                let target = Proc::new(JOB, self.dice.below(self.ranks.len()) as u32);
                let (want, (scope, info)) = (Value::from(target.rank), Default::default());
                let wanted = Wanted { target, key: Some(format!("key{of_commit}").into()), scope, info };
                engine.get(wanted, recorded(&answers, move |value| assert_eq!(value, want)));
            }
            Step::Get { .. } => answers.lock().unwrap().push(Ok(())),
            Step::Connect => engine.connect(Vec::new(), Vec::new(), recorded(&answers, drop)),
            Step::Construct => engine.construct_group(
                group(),
                vec![Proc::wildcard(JOB)],
                Vec::new(),
                recorded(&answers, drop),
            ),
            Step::Destruct => engine.destruct_group(group(), Vec::new(), recorded(&answers, drop)),
            Step::Register => {
                engine.register_handler(Registration::new(&[7], &[], None).unwrap(), recorded(&answers, drop))
            }
            Step::Notify => {
                let event =
                    Event { code: Status(7), source: me, range: PMIX_RANGE_NAMESPACE, info: Vec::new() };
                engine.notify(event.into(), recorded(&answers, drop));
            }
            Step::Finalize => engine.finalize(recorded(&answers, drop)),
        }
        let rank = &mut self.ranks[number];
        let unanswered: Vec<_> =
            (0..index).filter(|&earlier| step == Step::Finalize && rank.outcome(earlier).is_none()).collect();
        rank.overtaken.extend(unanswered);
        rank.calls.push(answers);
        true
    }

    /// Does what the process's engine has asked for, and says whether there was anything.
    fn take_turn(&mut self, process: usize) -> bool {
        let Some(engine) = &mut self.engines[process] else { return false };
        engine.set_time(engine.now() + Duration::from_nanos(1));
        let (io, mut actions) = (engine.take_io(), VecDeque::new());
        engine.swap_actions(&mut actions);
        let worked = !io.is_empty() || !actions.is_empty();
        for io in io {
            self.carry(process, io);
        }
        for action in actions {
            match action {
                Action::Answer(mut work) | Action::Run(mut work) => work.call(()),
                Action::Upcall(ticket, upcall) => self.upcall(process, ticket, *upcall),
                Action::Deliver(chain) if process < self.nodes => {
                    self.reported.push(chain.event.source.clone())
                }
                Action::Deliver(_) | Action::Chore(..) => {}
            }
        }
        self.engines[process].take_if(|engine| engine.is_finalized() && engine.queued_actions().is_empty());
        worked
    }

    fn kill(&mut self, process: usize) {
        self.engines[process] = None;
        self.cut_wires_of(process);
        let Some(number) = process.checked_sub(self.nodes) else { return };
        let rank = &mut self.ranks[number];
        let lives = self.script[..rank.calls.len()]
            .iter()
            .rposition(|step| matches!(step, Step::Init | Step::Finalize));
        let was_connected = lives
            .is_some_and(|index| self.script[index] == Step::Init && rank.outcome(index) == Some(Ok(())));
        rank.killed = true;
        // Only the host can know of a rank that was not connected.
        if !was_connected || self.dice.one_in(3) {
            self.host
                .later(rank.node, move |server| server.deregister_client(&Proc::new(JOB, number as u32)));
        }
    }

    /// Makes one random move, and says whether anything came of it.
    fn play(&mut self, choice: usize) -> bool {
        let (ranks, processes) = (self.ranks.len(), self.engines.len());
        match choice {
            0 => self.act_as_host(),
            _ if choice <= ranks => self.advance(choice - 1),
            _ if choice <= ranks + processes => self.take_turn(choice - 1 - ranks),
            _ => self.deliver(choice - 1 - ranks - processes),
        }
    }

    fn run(&mut self) {
        const MOST_MOVES: usize = 100_000;
        let mut deaths: Vec<_> =
            (0..self.dice.below(3)).map(|_| self.dice.below(25 * self.script.len())).collect();
        // It moves only when nothing else can, as a process does that has lost its processor.
        let mut laggard = 0;
        for moves in 0..MOST_MOVES {
            if deaths.contains(&moves) {
                deaths.retain(|&due| due != moves);
                let victim = self.dice.below(self.engines.len());
                self.kill(victim);
            }
            let choices = 1 + self.ranks.len() + self.engines.len() + 2 * self.wires.len();
            let first = self.dice.below(choices);
            if self.dice.one_in(100) {
                laggard = self.dice.below(choices);
            }
            let in_turn = (0..choices).map(|offset| (first + offset) % choices);
            if !in_turn.filter(|&choice| choice != laggard).chain([laggard]).any(|choice| self.play(choice)) {
                return;
            }
        }
        panic!("the engines never come to rest");
    }

    /// Says whether anyone died.
    fn check(&self) -> bool {
        let any_death = self.ranks.iter().any(|rank| rank.killed)
            || self.engines[..self.nodes].iter().any(Option::is_none);
        for (number, rank) in self.ranks.iter().enumerate() {
            let reported = self.reported.contains(&Proc::new(JOB, number as u32));
            assert!(rank.killed || !reported, "rank {number} was taken for dead");
            for (index, answers) in rank.calls.iter().enumerate() {
                let (step, answers) = (self.script[index], answers.lock().unwrap().clone());
                assert_eq!(answers.len(), 1, "the answers to step {index}, {step:?}, of rank {number}");
                let is_collective = matches!(step, Step::Fence { .. } | Step::Connect | Step::Construct);
                match answers[0] {
                    Ok(()) if is_collective => assert!(
                        self.ranks.iter().all(|other| other.calls.len() > index),
                        "step {index}, {step:?}, of rank {number} succeeded without everyone"
                    ),
                    // That is what a call gets that finalize has overtaken.
                    Err(Status::LOST_CONNECTION) if rank.overtaken.contains(&index) => {}
                    outcome => assert!(
                        any_death || outcome.is_ok(),
                        "step {index}, {step:?}, of rank {number}: {outcome:?}"
                    ),
                }
            }
            assert!(rank.killed || rank.calls.len() == self.script.len(), "rank {number} has not ended");
        }
        any_death
    }
}

#[test]
fn every_call_is_answered_once_and_truthfully_and_nothing_hangs() {
    let seeds = std::env::var("SIMULATION_SEEDS").map_or(400, |count| count.parse().unwrap());
    let with_deaths = (0..seeds).filter(|&seed| {
        let run = std::panic::catch_unwind(|| {
            let mut world = World::new(seed);
            world.run();
            world.check()
        });
        run.unwrap_or_else(|_| panic!("seed {seed}: {:?}", World::new(seed).script))
    });
    assert!((seeds / 4..seeds * 3 / 4).contains(&(with_deaths.count() as u64)));
}

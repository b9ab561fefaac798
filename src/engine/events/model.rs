//! The order and the filters of handlers, compared with a model that keeps plain lists.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::Registration;
use crate::abi::*;
use crate::engine::{Action, Done, Engine, Identity, Style};
use crate::types::{Info, Proc, Status, Value, key};
use crate::wire::Event;

const SIDES: [&[u8]; 8] = [
    key::EVENT_HDLR_FIRST,
    key::EVENT_HDLR_LAST,
    key::EVENT_HDLR_FIRST_IN_CATEGORY,
    key::EVENT_HDLR_LAST_IN_CATEGORY,
    key::EVENT_HDLR_PREPEND,
    key::EVENT_HDLR_APPEND,
    key::EVENT_HDLR_BEFORE,
    key::EVENT_HDLR_AFTER,
];

#[derive(Clone, Debug)]
struct Wish {
    codes: Vec<i32>,
    side: &'static [u8],
    /// Which of the plainly placed handlers of its category it goes before or after.
    neighbour: usize,
    range: pmix_data_range_t,
    affected: Option<Proc>,
    oneshot: bool,
}

#[derive(Clone, Debug)]
enum Operation {
    Register(Wish),
    Deregister(usize),
    Notify { code: i32, source: Proc, affected: Option<Proc>, non_default: bool },
}

fn me() -> Proc {
    Proc::new("job", 0)
}

fn operation() -> impl Strategy<Value = Operation> {
    let proc = || select(vec![me(), Proc::new("job", 1), Proc::new("other", 0)]);
    let range = select(vec![PMIX_RANGE_UNDEF, PMIX_RANGE_UNDEF, PMIX_RANGE_NAMESPACE, PMIX_RANGE_PROC_LOCAL]);
    let affected = || prop::option::weighted(0.3, proc());
    let wish = (
        subsequence(vec![1, 2, 3], 0..=3),
        select(&SIDES[..]),
        0..8usize,
        range,
        affected(),
        prop::bool::weighted(0.1),
    );
    prop_oneof![
        3 => wish.prop_map(|(codes, side, neighbour, range, affected, oneshot)| {
            Operation::Register(Wish { codes, side, neighbour, range, affected, oneshot })
        }),
        1 => (0..64usize).prop_map(Operation::Deregister),
        2 => (1..=4, proc(), affected(), prop::bool::weighted(0.2))
            .prop_map(|(code, source, affected, non_default)| Operation::Notify { code, source, affected, non_default }),
    ]
}

/// In calling order: the first; for one code, several and none, the firsts, the plain ones and the lasts; the last.
#[derive(Default)]
struct Model([Vec<(usize, Wish)>; 11]);

impl Model {
    fn plain(wish: &Wish) -> usize {
        [8, 2, 5, 5][wish.codes.len()]
    }

    /// The list and the index in it, unless the place is taken.
    fn place(&self, wish: &Wish) -> Option<(usize, usize)> {
        let plain = Self::plain(wish);
        let rivals = |other: &Wish| {
            other.codes == wish.codes || other.codes.iter().any(|code| wish.codes.contains(code))
        };
        let unless_rivalled =
            |list: usize| (!self.0[list].iter().any(|(_, other)| rivals(other))).then_some((list, 0));
        let neighbour = wish.neighbour.checked_rem(self.0[plain].len());
        match wish.side {
            key::EVENT_HDLR_FIRST => self.0[0].is_empty().then_some((0, 0)),
            key::EVENT_HDLR_LAST => self.0[10].is_empty().then_some((10, 0)),
            key::EVENT_HDLR_FIRST_IN_CATEGORY => unless_rivalled(plain - 1),
            key::EVENT_HDLR_LAST_IN_CATEGORY => unless_rivalled(plain + 1),
            key::EVENT_HDLR_PREPEND => Some((plain, 0)),
            key::EVENT_HDLR_APPEND => Some((plain, self.0[plain].len())),
            key::EVENT_HDLR_BEFORE => Some((plain, neighbour?)),
            _ => Some((plain, neighbour? + 1)),
        }
    }

    /// Handlers are named after their references, which count up.
    fn directives(&self, wish: &Wish, id: usize) -> Vec<Info> {
        let plain = &self.0[Self::plain(wish)];
        let side = match wish.side {
            key::EVENT_HDLR_BEFORE | key::EVENT_HDLR_AFTER if plain.is_empty() => "nobody".into(),
            key::EVENT_HDLR_BEFORE | key::EVENT_HDLR_AFTER => {
                plain[wish.neighbour % plain.len()].0.to_string().into()
            }
            _ => Value::from(true),
        };
        let given = [
            Info::new(wish.side, side),
            Info::new(key::EVENT_HDLR_NAME, id.to_string()),
            Info::new(key::RANGE, Value::Scalar(PMIX_DATA_RANGE, wish.range.into())),
            Info::new(key::EVENT_ONESHOT, wish.oneshot),
        ];
        given
            .into_iter()
            .chain(wish.affected.clone().map(|proc| Info::new(key::EVENT_AFFECTED_PROC, proc)))
            .collect()
    }

    fn remove(&mut self, unwanted: impl Fn(usize, &Wish) -> bool) {
        for list in &mut self.0 {
            list.retain(|(id, wish)| !unwanted(*id, wish));
        }
    }

    fn all(&self) -> impl Iterator<Item = &(usize, Wish)> {
        self.0.iter().flatten()
    }
}

/// Runs the engine's actions, and returns the handlers that they call.
fn calls(engine: &mut Engine) -> Vec<usize> {
    let (mut actions, mut called) = (VecDeque::new(), Vec::new());
    engine.swap_actions(&mut actions);
    for action in actions {
        match action {
            Action::Answer(mut answer) => answer.call(()),
            Action::Deliver(mut chain) => {
                called.extend(std::iter::from_fn(|| Some(engine.next_invocation(&mut chain)?.id)))
            }
            _ => unreachable!(),
        }
    }
    called
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn handlers_run_as_the_model_says(operations in prop::collection::vec(operation(), 1..100)) {
        let identity = Identity { proc: me(), hostname: "here".into(), uid: 0, gid: 0, pid: 1 };
        let (mut engine, mut model, mut next_id) = (Engine::new(identity, Arc::default(), Instant::now()), Model::default(), 0);
        for operation in operations {
            match operation {
                Operation::Register(wish) => {
                    let (answer, answers) = mpsc::channel();
                    let registration = Registration::new(&wish.codes, &model.directives(&wish, next_id), None).unwrap();
                    engine.register_handler(registration, Done::new(Style::Callback, move |id| _ = answer.send(id)));
                    prop_assert_eq!(calls(&mut engine), []);
                    let place = model.place(&wish);
                    prop_assert_eq!(answers.try_recv(), Ok(place.map(|_| next_id).ok_or(Status::EVENT_REGISTRATION)));
                    if let Some((list, index)) = place {
                        model.0[list].insert(index, (next_id, wish));
                        next_id += 1;
                    }
                }
                Operation::Deregister(id) => {
                    prop_assert_eq!(engine.deregister_handler(id).is_ok(), model.all().any(|(held, _)| *held == id));
                    model.remove(|held, _| held == id);
                }
                Operation::Notify { code, source, affected, non_default } => {
                    let wants = |wish: &Wish| {
                        (wish.codes.contains(&code) || wish.codes.is_empty() && !non_default)
                            && (wish.range != PMIX_RANGE_NAMESPACE || source.nspace == me().nspace)
                            && (wish.range != PMIX_RANGE_PROC_LOCAL || source == me())
                            && (wish.affected.is_none() || affected.is_none() || wish.affected == affected)
                    };
                    let expected: Vec<_> = model.all().filter(|(_, wish)| wants(wish)).map(|(id, _)| *id).collect();
                    model.remove(|_, wish| wish.oneshot && wants(wish));
                    let mut info = vec![Info::new(key::EVENT_DO_NOT_CACHE, true), Info::new(key::EVENT_NON_DEFAULT, non_default)];
                    info.extend(affected.map(|proc| Info::new(key::EVENT_AFFECTED_PROC, proc)));
                    let event = Event { code: Status(code), source, range: PMIX_RANGE_PROC_LOCAL, info };
                    engine.notify(event.into(), Done::new(Style::Callback, drop));
                    prop_assert_eq!(calls(&mut engine), expected);
                }
            }
        }
    }
}

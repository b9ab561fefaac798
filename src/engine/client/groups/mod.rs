//! A member's side of groups.

mod invitation;
mod watch;

use std::sync::Arc;

pub use watch::Verdict;

use crate::abi::*;
use crate::engine::{Channel, Done, Engine, Style};
use crate::types::{Directives, Info, Map, Proc, Result, Set, Status, Text, Value, key};
use crate::wire::group::{self, Formed, Layout, Post, TAKES_PART};
use crate::wire::{Answer, Event, Format, Reader, Request};

#[derive(Default)]
pub(in crate::engine) struct Groups {
    constructing: Set<Text>,
    invitations: Map<Text, invitation::Invitation>,
    /// Of each invitation that this process has ended, those who had not answered.
    unanswered: Map<Text, Set<Proc>>,
    /// By the address of the event that handlers are looking at.
    verdicts: Map<usize, watch::Awaited>,
}

/// The events that change a group while it forms and afterwards.
const MEMBER_EVENTS: [pmix_status_t; 3] =
    [PMIX_GROUP_LEFT, PMIX_GROUP_MEMBER_FAILED, PMIX_GROUP_LEADER_FAILED];

fn unheeded() -> Done<()> {
    Done::new(Style::Callback, drop)
}

impl Engine {
    pub fn construct_group(&mut self, id: Text, procs: Vec<Proc>, info: Vec<Info>, done: Done<Answer>) {
        match self.check_group_name(&id) {
            Ok(()) => self.construct(id, procs, info, |engine, outcome| engine.complete(done, outcome)),
            Err(status) => self.complete(done, Err(status)),
        }
    }

    /// A group's name stands where a namespace does, so it has to differ from them too.
    fn check_group_name(&self, id: &Text) -> Result<()> {
        let Groups { constructing, invitations, .. } = &self.client.groups;
        let taken =
            self.store.groups.contains_key(id) || constructing.contains(id) || invitations.contains_key(id);
        let is_job = *id == self.me().nspace || self.store.description(id).is_some();
        if taken || is_job { Err(Status::EXISTS) } else { Ok(()) }
    }

    fn construct(
        &mut self,
        id: Text,
        procs: Vec<Proc>,
        mut info: Vec<Info>,
        then: impl FnOnce(&mut Self, Result<Answer>) + Send + 'static,
    ) {
        let procs = self.store.without_groups(procs);
        let wants_context = info.flag(key::GROUP_ASSIGN_CONTEXT_ID) == Ok(true);
        let post = Post::take(self.me(), &mut info);
        let only_me = !procs.is_empty() && procs.iter().all(|proc| proc.overlaps(self.me()));
        if self.is_alone() && !self.is_server() && only_me && !wants_context {
            self.store_mut().keep_posts(post.as_slice(), None);
            let results = self.enter_group(&id, vec![self.me().clone()], None);
            return then(self, Ok(results));
        }
        let layout = self
            .upstream()
            .map_or(Layout::Native, |server| Layout::of(server.version, server.channel == Channel::Unix));
        info.extend(post.clone().map(|post| match layout {
            Layout::WithPosts => post.to_info(),
            _ => Info::new(key::GROUP_INFO, post.values),
        }));
        info.push(Info::new(TAKES_PART, true));
        self.listen_for(&MEMBER_EVENTS);
        if self.has_uncommitted_puts() {
            self.commit(unheeded());
        }
        self.client.groups.constructing.insert(id.clone());
        self.request(
            Request::GroupConstruct { id: id.clone(), procs: procs.clone(), info },
            move |engine, outcome| {
                engine.client.groups.constructing.remove(&id);
                let results = outcome.and_then(|answer| {
                    let partial = answer.partial;
                    let mut formed = engine.absorb_formed(answer, layout)?;
                    if formed.members.is_empty() {
                        formed.members = procs;
                        formed.members.sort_unstable();
                        formed.members.dedup();
                    }
                    if layout != Layout::Native {
                        engine.forget_rows(&formed.members);
                        formed.posts.extend(post);
                    }
                    engine.store_mut().keep_posts(&formed.posts, formed.context);
                    Ok(Answer { partial, ..engine.enter_group(&id, formed.members, formed.context) })
                });
                then(engine, results);
            },
        );
    }

    fn absorb_formed(&mut self, answer: Answer, layout: Layout) -> Result<Formed> {
        // A host that is a member of a group shares its server's store.
        let Some(server) = self.upstream() else {
            return Formed::read(layout, &mut Reader::new(answer.data, Format::Plain));
        };
        let mut input = Reader::new(answer.data, server.format);
        let formed = Formed::read(layout, &mut input)?;
        let jobs = match layout {
            Layout::WithMembers => input.until_end(Reader::nested)?,
            Layout::Native => input.nested()?.until_end(Reader::nested)?,
            Layout::ContextOnly | Layout::WithPosts => Vec::new(),
        };
        jobs.into_iter().try_for_each(|job| self.absorb_named_job(job))?;
        if layout == Layout::Native {
            self.absorb_harvests(input.rest().into())?;
        }
        Ok(formed)
    }

    /// Returns the results of the call that has made this process a member.
    fn enter_group(&mut self, id: &Text, members: Vec<Proc>, context: Option<u64>) -> Answer {
        self.store_mut().groups.insert_mut(id.clone(), members.as_slice().into());
        let context =
            context.map(|context| Info::new(key::GROUP_CONTEXT_ID, Value::Scalar(PMIX_SIZE, context)));
        if let Some(context) = &context {
            self.raise_for_group(PMIX_GROUP_CONTEXT_ID_ASSIGNED, id, context.clone());
        }
        let results = [Info::new(key::GROUP_ID, id.clone()), Info::new(key::GROUP_MEMBERSHIP, members)];
        results.into_iter().chain(context).collect::<Vec<_>>().into()
    }

    pub fn destruct_group(&mut self, id: Text, info: Vec<Info>, done: Done<()>) {
        let Some(procs) = self.store.groups.get(&id).map(|members| members.to_vec()) else {
            return self.complete(done, Err(Status::NOT_FOUND));
        };
        if self.is_alone() && !self.is_server() {
            self.store_mut().groups.remove_mut(&id);
            return self.complete(done, Ok(()));
        }
        self.request(Request::GroupDestruct { id: id.clone(), procs, info }, move |engine, outcome| {
            // After a time-out the members can try again.
            if outcome != Err(Status::TIMEOUT) {
                engine.store_mut().groups.remove_mut(&id);
            }
            engine.complete(done, outcome.and_then(Answer::complete));
        });
    }

    /// No stock server handles the request for this, but all of them pass the event on.
    pub fn leave_group(&mut self, id: &Text, done: Done<()>) {
        let Some(members) = self.store.groups.get(id).map(|members| members.to_vec()) else {
            return self.complete(done, Err(Status::NOT_FOUND));
        };
        self.store_mut().groups.remove_mut(id);
        let event = group::event(PMIX_GROUP_LEFT, self.me(), id, members, Vec::new());
        self.tell_others(event, |engine, result| engine.complete(done, result));
    }

    /// The server reads requests in order, so there is no need to wait for its reply.
    fn listen_for(&mut self, codes: &[pmix_status_t]) {
        let codes: Vec<_> = codes.iter().copied().map(Status).collect();
        if let Some(missing) = self.subscription_for(&codes) {
            self.subscribe(missing, |_| {});
        }
    }

    /// Sends an event that this process's own handlers do not get.
    fn tell_others(&mut self, event: Arc<Event>, then: impl FnOnce(&mut Self, Result<()>) + Send + 'static) {
        if !self.is_alone() {
            let request = Request::Notify { code: event.code, range: event.range, info: event.info.clone() };
            return self.request(request, |engine, outcome| then(engine, outcome.map(drop)));
        }
        if self.is_server() {
            self.announce_everywhere(event);
        }
        then(self, Ok(()));
    }

    /// Sends an event to `to`, which includes this process.
    fn tell_all(&mut self, code: pmix_status_t, id: &Text, to: Vec<Proc>, more: Vec<Info>) {
        self.notify(group::event(code, self.me(), id, to, more), unheeded());
    }

    fn raise_for_group(&mut self, code: pmix_status_t, id: &Text, detail: Info) {
        let marks = [key::EVENT_NON_DEFAULT, key::EVENT_DO_NOT_CACHE].map(|mark| Info::new(mark, true));
        let info = [Info::new(key::GROUP_ID, id.clone()), detail].into_iter().chain(marks).collect();
        self.raise(Status(code), self.me().clone(), info);
    }
}

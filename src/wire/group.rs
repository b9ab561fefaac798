//! The messages of groups: the reply to a construct, what servers hand each other, and the events.

use std::sync::Arc;

use bytes::Bytes;

use super::{Event, Format, Reader, Version, Writer};
use crate::abi::*;
use crate::types::{Directives, Info, Proc, Result, Status, Text, Value, key};

/// Marks a client that answers [`BALLOT`]s, or an acceptance from one that goes on to construct the group.
pub const TAKES_PART: &[u8] = b"ferropmix.grp.part";
/// In an event: the server waits to hear what the handlers made of it.
pub const BALLOT: &[u8] = b"ferropmix.grp.ballot";
/// In an event: the inviter's directives, with which all members construct the group.
pub const TERMS: &[u8] = b"ferropmix.grp.terms";

/// What stands for "none" where the context id cannot be left out.
const NO_CONTEXT: u64 = u64::MAX;
const SHARE_MARK: &[u8] = b"ferropmix.grp.1";

fn read_flag(input: &mut Reader) -> Result<bool> {
    input.single(PMIX_BOOL)?.element(PMIX_BOOL)?.as_flag().ok_or(Status::UNPACK_FAILURE)
}

/// Stock has changed the reply to a construct twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    ContextOnly,
    /// Job descriptions follow.
    WithMembers,
    WithPosts,
    /// The same, then a byte object of job descriptions, then harvests.
    Native,
}

impl Layout {
    pub fn of(peer: Version, native: bool) -> Self {
        match peer.0 {
            _ if native => Self::Native,
            [major, ..] if major >= 6 => Self::WithPosts,
            release if release >= [4, 2, 4] => Self::WithMembers,
            _ => Self::ContextOnly,
        }
    }
}

/// What one member gave a construct for the others to get.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub owner: Proc,
    pub values: Vec<Info>,
}

impl Post {
    /// Takes a caller's values out of its directives.
    pub fn take(owner: &Proc, directives: &mut Vec<Info>) -> Option<Self> {
        let taken =
            directives.extract_if(.., |info| info.is(key::GROUP_INFO) || info.is(key::GROUP_LOCAL_CID));
        let values: Vec<_> = taken
            .flat_map(|info| info.value.as_infos().map_or_else(|| vec![info.clone()], <[Info]>::to_vec))
            .filter(|info| !info.is(key::PROCID))
            .collect();
        (!values.is_empty()).then(|| Self { owner: owner.clone(), values })
    }

    /// As 6.0 and later expect it, with the owner first.
    pub fn to_info(&self) -> Info {
        let owner = Info::new(key::PROCID, self.owner.clone());
        Info::new(key::GROUP_INFO, [&[owner], &self.values[..]].concat())
    }

    fn from_info(info: &Info) -> Option<Self> {
        let (first, values) = info.value.as_infos()?.split_first()?;
        Some(Self { owner: first.value.as_procs()?.first()?.clone(), values: values.to_vec() })
    }

    fn write_all(posts: &[Self], out: &mut Writer) {
        out.number(PMIX_SIZE, posts.len() as u64);
        for post in posts {
            out.item(&post.to_info());
        }
    }

    fn read_all(input: &mut Reader) -> Result<Vec<Self>> {
        let count = input.number(PMIX_SIZE)?;
        let infos: Vec<Info> = input.repeat(count, Reader::item)?;
        let singles = infos.iter().flat_map(|info| match info.value.as_infos() {
            Some(several) if info.is(key::GROUP_INFO_ARRAY) => several,
            _ => std::slice::from_ref(info),
        });
        Ok(singles.filter_map(Self::from_info).collect())
    }
}

/// The outcome of a construct.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formed {
    /// Empty if the server did not say.
    pub members: Vec<Proc>,
    pub context: Option<u64>,
    pub posts: Vec<Post>,
}

impl Formed {
    pub fn write(&self, layout: Layout, out: &mut Writer) {
        if layout != Layout::ContextOnly {
            out.list(&self.members);
        }
        if matches!(layout, Layout::ContextOnly | Layout::WithMembers) {
            out.number(PMIX_SIZE, self.context.unwrap_or(NO_CONTEXT));
            return;
        }
        out.number(PMIX_BOOL, self.context.is_some().into());
        if let Some(context) = self.context {
            out.number(PMIX_SIZE, context);
        }
        // Stock cannot store a post without a context id.
        let storable = self.context.is_some() || layout == Layout::Native;
        Post::write_all(if storable { &self.posts } else { &[] }, out);
    }

    /// A stock server may stop before any field.
    pub fn read(layout: Layout, input: &mut Reader) -> Result<Self> {
        let mut formed = Self::default();
        if layout != Layout::ContextOnly && !input.is_empty() {
            formed.members = input.list()?;
        }
        let with_posts = matches!(layout, Layout::WithPosts | Layout::Native);
        if !input.is_empty() && (!with_posts || read_flag(input)?) {
            formed.context = Some(input.number(PMIX_SIZE)?).filter(|&context| context != NO_CONTEXT);
        }
        if with_posts && !input.is_empty() {
            formed.posts = Post::read_all(input)?;
        }
        Ok(formed)
    }
}

/// One server's part of a group operation, which the host hands to all the others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Share {
    /// Why the operation has failed there.
    pub failure: Option<Status>,
    /// Whether someone there asked for `PMIX_GROUP_NOTIFY_TERMINATION`.
    pub notify: bool,
    /// The jobs of those who made the call there.
    pub jobs: Vec<Text>,
    /// Those that the group goes without.
    pub absent: Vec<Proc>,
    pub leaders: Vec<Proc>,
    pub dead_leaders: Vec<Proc>,
    pub posts: Vec<Post>,
    /// What the members committed, as a fence blob.
    pub commits: Bytes,
    /// Jobs that other nodes may not know, by name.
    pub descriptions: Vec<(Text, Bytes)>,
}

impl Share {
    pub fn encode(&self) -> Result<Value> {
        let mut out = Writer::default();
        out.string(Some(SHARE_MARK)).item(&self.failure.unwrap_or(Status::SUCCESS));
        out.number(PMIX_BOOL, self.notify.into()).list(&self.jobs);
        out.list(&self.absent).list(&self.leaders).list(&self.dead_leaders);
        Post::write_all(&self.posts, &mut out);
        out.byte_object(&self.commits).nested(|out| {
            for (nspace, job) in &self.descriptions {
                out.item(nspace).byte_object(job);
            }
        });
        out.finish().map(Value::from)
    }

    /// The shares in a host's results. A stock server's is `PMIX_ERR_NOT_SUPPORTED`.
    pub fn decode_all(results: &[Info]) -> Result<Vec<Self>> {
        let blob = results.typed(key::GROUP_ENDPT_DATA, Value::as_bytes)?.cloned().unwrap_or_default();
        Reader::new(blob, Format::Plain).until_end(|input| {
            if input.string() != Ok(Some(SHARE_MARK.into())) {
                return Err(Status::NOT_SUPPORTED);
            }
            Ok(Self {
                failure: input.item::<Status>()?.into_result().err(),
                notify: read_flag(input)?,
                jobs: input.list()?,
                absent: input.list()?,
                leaders: input.list()?,
                dead_leaders: input.list()?,
                posts: Post::read_all(input)?,
                commits: input.byte_object()?,
                descriptions: input.nested()?.until_end(|job| Ok((job.item()?, job.byte_object()?)))?,
            })
        })
    }
}

/// Whether groups have to hear of an event.
pub fn is_group_code(code: Status) -> bool {
    matches!(code.0, PMIX_GROUP_MEMBER_FAILED..=PMIX_GROUP_INVITED | PMIX_EVENT_PROC_TERMINATED)
}

/// An event of the group `id`, for the processes in `to`; for everyone if there are none.
///
/// An event about a process has that process as its source, which no other client can forge.
pub fn event(code: pmix_status_t, source: &Proc, id: &Text, to: Vec<Proc>, more: Vec<Info>) -> Arc<Event> {
    let range = if to.is_empty() { PMIX_RANGE_SESSION } else { PMIX_RANGE_CUSTOM };
    let mut info = vec![Info::new(key::GROUP_ID, id.clone()), Info::new(key::EVENT_NON_DEFAULT, true)];
    info.extend((!to.is_empty()).then(|| Info::new(key::EVENT_CUSTOM_RANGE, to)));
    if !matches!(code, PMIX_GROUP_INVITED | PMIX_GROUP_CONSTRUCT_COMPLETE | PMIX_GROUP_MEMBERSHIP_UPDATE)
        && more.find(key::EVENT_AFFECTED_PROCS).is_none()
    {
        info.push(Info::new(key::EVENT_AFFECTED_PROC, source.clone()));
    }
    // Replayed, a step of one attempt would be taken for a step of the next.
    if !matches!(
        code,
        PMIX_GROUP_INVITED | PMIX_GROUP_CONSTRUCT_COMPLETE | PMIX_GROUP_LEFT | PMIX_GROUP_MEMBER_FAILED
    ) {
        info.push(Info::new(key::EVENT_DO_NOT_CACHE, true));
    }
    info.extend(more);
    Arc::new(Event { code: Status(code), source: source.clone(), range, info })
}

/// The group that an event is about.
pub fn id_of(event: &Event) -> Option<&Text> {
    event.info.find(key::GROUP_ID)?.as_text()
}

/// The processes that an event lists under `key`.
pub fn procs_of<'a>(event: &'a Event, key: &[u8]) -> &'a [Proc] {
    event.info.find(key).and_then(Value::as_procs).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_changes_at_4_2_4_and_at_6() {
        let of = |release| Layout::of(Version(release), false);
        assert_eq!([of([4, 2, 3]), of([4, 2, 4])], [Layout::ContextOnly, Layout::WithMembers]);
        assert_eq!([of([5, 0, 11]), of([6, 0, 0])], [Layout::WithMembers, Layout::WithPosts]);
    }

    #[test]
    fn a_stock_servers_share_is_refused() {
        let mut out = Writer::default();
        out.number(PMIX_UINT32, 231).byte_object(b"\x01\x01");
        let results = [Info::new(key::GROUP_ENDPT_DATA, out.finish().unwrap())];
        assert_eq!(Share::decode_all(&results), Err(Status::NOT_SUPPORTED));
    }
}

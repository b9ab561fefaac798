//! What the directives of an init, a job, a spawn or a pull say about output.

use std::path::Path;

use crate::sys::console::Stream;
use crate::sys::output_files::Place;
use crate::types::{Directives, Info, Proc, Result, Text, Value, as_path, key, limits};

#[derive(Clone, Debug, Default)]
pub struct Style {
    /// `PMIX_IOF_LOCAL_OUTPUT`. It is on unless someone says otherwise.
    pub local: Option<bool>,
    pub tag: bool,
    pub full_name: bool,
    pub detailed: bool,
    pub rank: bool,
    pub timestamp: bool,
    pub xml: bool,
    pub merge: bool,
    pub raw: bool,
    pub file_only: bool,
    pub pattern: bool,
    pub files: Option<Files>,
    pub cache_bytes: Option<u32>,
    pub drop_oldest: bool,
}

#[derive(Clone, Debug)]
pub struct Files {
    path: Text,
    is_directory: bool,
    /// The deprecated keys, which `mpirun` uses, keep stock's names: `.out`, `.err` and padded ranks.
    stock_names: bool,
}

type Flag = fn(&mut Style) -> &mut bool;

const FLAGS: [(&[u8], Flag); 15] = [
    (key::TAG_OUTPUT, |style| &mut style.tag),
    (key::IOF_TAG_OUTPUT, |style| &mut style.tag),
    (key::IOF_TAG_FULLNAME_OUTPUT, |style| &mut style.full_name),
    (key::IOF_TAG_DETAILED_OUTPUT, |style| &mut style.detailed),
    (key::IOF_RANK_OUTPUT, |style| &mut style.rank),
    (key::TIMESTAMP_OUTPUT, |style| &mut style.timestamp),
    (key::IOF_TIMESTAMP_OUTPUT, |style| &mut style.timestamp),
    (key::IOF_XML_OUTPUT, |style| &mut style.xml),
    (key::MERGE_STDERR_STDOUT, |style| &mut style.merge),
    (key::IOF_MERGE_STDERR_STDOUT, |style| &mut style.merge),
    (key::IOF_OUTPUT_RAW, |style| &mut style.raw),
    (key::OUTPUT_NOCOPY, |style| &mut style.file_only),
    (key::IOF_FILE_ONLY, |style| &mut style.file_only),
    (key::IOF_FILE_PATTERN, |style| &mut style.pattern),
    (key::IOF_DROP_OLDEST, |style| &mut style.drop_oldest),
];
/// Each key, whether it names a directory, and whether it is deprecated. The last one given counts.
const PLACES: [(&[u8], bool, bool); 4] = [
    (key::OUTPUT_TO_FILE, false, true),
    (key::IOF_OUTPUT_TO_FILE, false, false),
    (key::OUTPUT_TO_DIRECTORY, true, true),
    (key::IOF_OUTPUT_TO_DIRECTORY, true, false),
];

impl Style {
    /// This style, but for what `info` says.
    pub fn with(&self, info: &[Info]) -> Result<Self> {
        let mut style = self.clone();
        for (key, field) in FLAGS {
            if let Some(value) = info.typed(key, Value::as_flag)? {
                *field(&mut style) = value;
            }
        }
        for (key, is_directory, stock_names) in PLACES {
            if let Some(path) = info.text(key)? {
                style.files = Some(Files { path: path.clone(), is_directory, stock_names });
            }
        }
        style.local = info.typed(key::IOF_LOCAL_OUTPUT, Value::as_flag)?.or(style.local);
        style.cache_bytes = info.integer(key::IOF_CACHE_SIZE)?.or(style.cache_bytes);
        style.drop_oldest &= !info.flag(key::IOF_DROP_NEWEST)?;
        Ok(style)
    }

    /// Whether lines are labelled, so that they have to be whole.
    pub fn is_decorated(&self) -> bool {
        self.tag || self.full_name || self.detailed || self.rank || self.timestamp || self.xml
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache_bytes.map_or(limits::OUTPUT_CACHE_DEFAULT_BYTES, |bytes| bytes as usize)
    }

    pub fn file_of(&self, source: &Proc, stream: Stream, job_size: u32) -> Option<Place> {
        let Files { path, is_directory, stock_names } = self.files.as_ref()?;
        let width = if *stock_names { job_size.max(1).ilog10() as usize + 1 } else { 0 };
        let (job, rank) = (file_name(&source.nspace), format!("{:0width$}", source.rank));
        let long = if stream == Stream::Out { "stdout" } else { "stderr" };

        if *is_directory {
            return Some(Place {
                base: Path::new(".").join(as_path(path)),
                below: format!("{job}/rank.{rank}/{long}").into(),
            });
        }
        let fixed = if self.pattern { memchr::memchr(b'%', path).unwrap_or(path.len()) } else { path.len() };
        let (base, mut rest) =
            path.split_at(memchr::memrchr(b'/', &path[..fixed]).map_or(0, |slash| slash + 1));
        let mut name = Vec::new();
        while !rest.is_empty() {
            let (text, length) = match rest {
                [b'%', b'n', ..] if self.pattern => (job.as_bytes(), 2),
                [b'%', b'r', ..] if self.pattern => (rank.as_bytes(), 2),
                _ => (&rest[..1], 1),
            };
            name.extend(text);
            rest = &rest[length..];
        }
        if !self.pattern {
            name.extend(format!(".{job}.{rank}").bytes());
        }
        name.extend(format!(".{}", if *stock_names { &long[3..] } else { long }).bytes());
        Some(Place { base: Path::new(".").join(as_path(base)), below: as_path(&name).into() })
    }
}

/// A namespace as one component of a path that leads nowhere else.
fn file_name(nspace: &[u8]) -> String {
    let spell = |(index, &byte): (usize, &u8)| match byte {
        b'.' if index == 0 => "%2E".to_owned(),
        _ if byte.is_ascii_graphic() && !b"/%".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    if nspace.is_empty() { "%".into() } else { nspace.iter().enumerate().map(spell).collect() }
}

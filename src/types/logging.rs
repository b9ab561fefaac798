//! The log: errors by default, and more through `PMIX_LOG` or stock's verbosity settings.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::env;
use std::io::Write;
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use log::{Level, LevelFilter, Log, Metadata, Record};

use super::{Map, Settings, limits, lock};

/// The crate, as the start of every module path.
const EVERYTHING: &str = "pmix";

struct Topic {
    name: &'static str,
    modules: &'static [&'static str],
    /// Parts of the names of stock's `*_verbose` settings that are about the same thing.
    stock_words: &'static [&'static str],
}

/// Narrower topics come first.
const TOPICS: &[Topic] = &[
    Topic { name: "events", modules: &["pmix::engine::events"], stock_words: &["event"] },
    Topic {
        name: "fabric",
        modules: &["pmix::fabric", "pmix::engine::server::setup"],
        stock_words: &["pnet", "pgpu", "pmdl"],
    },
    Topic { name: "server", modules: &["pmix::engine::server"], stock_words: &["server"] },
    Topic { name: "client", modules: &["pmix::engine::client"], stock_words: &["client"] },
    Topic { name: "tool", modules: &["pmix::engine::tool"], stock_words: &["tool"] },
    Topic { name: "transport", modules: &["pmix::transport", "pmix::wire"], stock_words: &["ptl", "psec"] },
    Topic { name: "store", modules: &["pmix::store"], stock_words: &["gds"] },
    Topic { name: "calls", modules: &["pmix::capi", "pmix::cmem", "pmix::progress"], stock_words: &[] },
];

/// Starts the log, and reports what was wrong with the settings. The first call decides the levels.
pub fn init(settings: &Settings) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let mut levels = stock_levels(settings);
        let asked = env::var_os("PMIX_LOG").unwrap_or_default();
        let unknown = add_levels(&asked.to_string_lossy(), &mut levels);

        let mut builder = env_logger::Builder::new();
        for (module, level) in levels {
            builder.filter_module(module, level);
        }
        builder.format(|out, record| {
            let level = record.level().as_str().to_ascii_lowercase();
            writeln!(out, "ferropmix[{}] {level}: {}", std::process::id(), record.args())
        });
        let logger = Throttled { logger: builder.build(), recent: Mutex::default() };
        log::set_max_level(logger.logger.filter());
        // It fails only in a program that embeds the crate and has a logger of its own.
        let _ = log::set_logger(Box::leak(Box::new(logger)));

        for entry in unknown {
            let topics = TOPICS.iter().map(|topic| topic.name).collect::<Vec<_>>().join(", ");
            log::error!(
                "PMIX_LOG: {entry:?} is ignored: write LEVEL, TOPIC or TOPIC=LEVEL, \
                 with a level from error to trace and a topic among {topics}"
            );
        }
    });
    for complaint in &settings.complaints {
        log::error!("{complaint}");
    }
}

/// A file and a line of the source.
type Place = (Option<&'static str>, Option<u32>);

/// Keeps a peer from filling the log, or from drowning one kind of error in another.
struct Throttled {
    logger: env_logger::Logger,
    /// For each place in the source, when its minute began and how many lines it has had since.
    recent: Mutex<Map<Place, (Instant, u64)>>,
}

impl Log for Throttled {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        self.logger.enabled(metadata)
    }

    fn log(&self, record: &Record<'_>) {
        if record.level() > Level::Warn {
            return self.logger.log(record);
        }
        let (now, mut recent) = (Instant::now(), lock(&self.recent));
        let (began, lines) = recent.entry((record.file_static(), record.line())).or_insert((now, 0));
        if now - *began >= Duration::from_secs(60) {
            (*began, *lines) = (now, 0);
        }
        *lines += 1;
        let mut last = Record::builder();
        last.metadata(record.metadata().clone());
        match (*lines).cmp(&limits::LOG_LINES_PER_MINUTE) {
            Less => self.logger.log(record),
            Equal => self.logger.log(
                &last.args(format_args!("{} (no more of this kind for a minute)", record.args())).build(),
            ),
            Greater => {}
        }
    }

    fn flush(&self) {}
}

/// Later entries replace earlier ones for the same module.
type Levels = Vec<(&'static str, LevelFilter)>;

fn stock_levels(settings: &Settings) -> Levels {
    let mut levels = vec![(EVERYTHING, LevelFilter::Error)];
    let debug = env::var("PMIX_DEBUG").ok().and_then(|value| verbosity(&value));
    levels.extend(debug.map(|level| (EVERYTHING, level)));
    for (name, value) in settings.iter().filter(|(name, _)| name.ends_with(b"_verbose")) {
        let Some(level) = verbosity(&value.to_string()) else { continue };
        let name = name.to_string();
        let topic = TOPICS.iter().find(|topic| topic.stock_words.iter().any(|word| name.contains(word)));
        levels.extend(
            topic.map_or(&[EVERYTHING][..], |topic| topic.modules).iter().map(|&module| (module, level)),
        );
    }
    levels.sort_by_key(|&(_, level)| level);
    levels
}

/// Stock's scale runs from 0 to 100, and has names too.
fn verbosity(value: &str) -> Option<LevelFilter> {
    match (value.trim(), value.trim().parse::<u32>()) {
        ("max" | "trace", _) | (_, Ok(100..)) => Some(LevelFilter::Trace),
        ("debug" | "info" | "warn" | "component" | "true", _) | (_, Ok(1..)) => Some(LevelFilter::Debug),
        _ => None,
    }
}

/// Adds what `PMIX_LOG` asks for, and returns the entries that mean nothing.
fn add_levels(asked: &str, levels: &mut Levels) -> Vec<String> {
    let understand = |entry: &str| {
        if let Ok(level) = entry.parse() {
            return Some((&[EVERYTHING][..], level));
        }
        let (name, level) = entry.split_once('=').unwrap_or((entry, "trace"));
        let topic = TOPICS.iter().find(|topic| topic.name.eq_ignore_ascii_case(name.trim()))?;
        Some((topic.modules, level.trim().parse().ok()?))
    };
    let mut unknown = Vec::new();
    for entry in asked.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
        match understand(entry) {
            Some((modules, level)) => levels.extend(modules.iter().map(|&module| (module, level))),
            None => unknown.push(entry.to_owned()),
        }
    }
    unknown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn topics_become_module_paths() {
        let mut levels = Levels::new();
        let unknown = add_levels("info, events, server = DEBUG,nonsense,client=loud", &mut levels);
        let expected = [
            ("pmix", LevelFilter::Info),
            ("pmix::engine::events", LevelFilter::Trace),
            ("pmix::engine::server", LevelFilter::Debug),
        ];
        assert_eq!(levels, expected);
        assert_eq!(unknown, ["nonsense", "client=loud"]);
    }

    #[test]
    fn stock_verbosity_turns_up_its_topic() {
        let levels =
            stock_levels(&Settings::from_pairs(&[("gds_base_verbose", "5"), ("ptl_base_verbose", "0")]));
        assert!(levels.contains(&("pmix::store", LevelFilter::Debug)));
        assert!(levels.iter().all(|&(module, _)| module != "pmix::transport"));
    }
}
